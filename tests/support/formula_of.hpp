#pragma once

#include <algorithm>

#include "pixel/formula.hpp"
#include "support/picture.hpp"

// What the element would hand to a backend, for the cases that call the core directly.
inline cudagray::Formula formula_of(const std::string& format,
                                    const std::string& method = default_method()) {
  using namespace cudagray;
  const std::string pixel = pixel_of(format);
  const auto at = [&](char channel) { return int(pixel.find(channel)); };
  if (testing_rgb) {
    return weights_for(Method(std::ranges::find(kMethods, method) - kMethods.begin()),
                       {int(pixel.size()), at('R'), at('G'), at('B')});
  }
  return levels_for(method == "full" ? Range::kFull : Range::kLimited,
                    format == "P010_10LE" ? LumaLayout{10, 6} : LumaLayout{8, 8 * at('Y')});
}
