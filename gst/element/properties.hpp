#pragma once

#include <glib-object.h>

#include <span>

#include "core/conversion.hpp"
#include "core/policy.hpp"

namespace cudagray {

struct Settings {
  Policy policy{};
  bool timing = false;
  Method method = Method::kBt601;
  InputRange input_range = InputRange::kAuto;
  guint significant_bits = 0;
  ScaleMethod scale_method = ScaleMethod::kArea;
};

enum class Property : guint {
  kBackend = 1,
  kDeviceId,
  kThreads,
  kWaitDefaultStream,
  kTiming,
  kStats,
  kMethod,
  kInputRange,
  kSignificantBits,
  kScaleMethod
};

// Installs the properties that every element has, and then its `own`. A setting that has no
// property keeps its default.
void install_properties(GObjectClass* klass, const Settings& defaults,
                        std::span<const Property> own);

}  // namespace cudagray
