#pragma once

#include "core/formats.hpp"
#include "support/library.hpp"

inline const cudagray::PixelFormat* row_named(const std::string& name) {
  const cudagray::PixelFormat* row = cudagray::find_format(name);
  g_assert(row != nullptr);
  return row;
}

// What the element would hand to a backend, for the cases that call the core directly.
inline cudagray::Conversion conversion_of(const std::string& format, int width, int height,
                                          const std::string& method = default_method(),
                                          const std::string& range = "") {
  using namespace cudagray;
  const auto named = std::ranges::find(kMethods, method);
  return {{row_named(format), width, height,
           method == "limited" || range == "limited" ? Range::kLimited : Range::kFull},
          {&kGray8, width, height},
          named != kMethods.end() ? Method(named - kMethods.begin()) : Method::kBt601};
}

inline cudagray::Conversion conversion_of(const Frame& in, const Recipe& recipe) {
  using namespace cudagray;
  Conversion conversion =
      conversion_of(in.format, in.width, in.height, recipe.method, recipe.range);
  conversion.out.format = row_named(recipe.output.format);
  conversion.out.range = recipe.output.range == "full" ? Range::kFull : Range::kLimited;
  conversion.significant_bits = recipe.significant_bits;
  const Options options = options_of(recipe);
  const Extent size =
      size_for({recipe.width, recipe.height},
               options.crop ? extent_of(*options.crop) : conversion.in.extent(), turn_of(options));
  conversion.out.width = size.width;
  conversion.out.height = size.height;
  conversion.scale_method = options.scale_method;
  conversion.border_value = options.border_value;
  conversion.set_geometry(options.crop, turn_of(options), options.add_borders);
  return conversion;
}
