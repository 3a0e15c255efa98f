#pragma once

#include "caps/formats.hpp"
#include "support/picture.hpp"

// What the element would hand to a backend, for the cases that call the core directly.
inline cudagray::Conversion conversion_of(const std::string& format, int width, int height,
                                          const std::string& method = default_method(),
                                          const std::string& range = "") {
  using namespace cudagray;
  const auto named = std::ranges::find(kMethods, method);
  return {{find_format(format), width, height,
           method == "limited" || range == "limited" ? Range::kLimited : Range::kFull},
          {&kGray8, width, height},
          named != kMethods.end() ? Method(named - kMethods.begin()) : Method::kBt601};
}
