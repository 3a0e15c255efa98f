#pragma once

#include <glib-object.h>

#include <span>

#include "element/settings.hpp"

namespace cudagray {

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
  kScaleMethod,
  kCrop,
  kCropX,  // These four are in the order of its numbers.
  kCropY,
  kCropWidth,
  kCropHeight,
  kAddBorders,
  kBorderValue,
  kVideoDirection
};

// Installs the properties that every element has, and then its `own`. A setting that has no
// property keeps its default.
void install_properties(GObjectClass* klass, const Settings& defaults,
                        std::span<const Property> own);

}  // namespace cudagray
