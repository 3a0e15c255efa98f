// For the cases that call cudagray.hpp.
#pragma once

#include <algorithm>
#include <bit>
#include <cudagray/cudagray.hpp>
#include <functional>
#include <optional>

#include "support/frames.hpp"
#include "support/suite.hpp"

// Of a frame whose planes lie at these `layouts` from `base`.
inline cudagray::OutputView view_of(const Frame& frame, std::uint8_t* base,
                                    const std::vector<Layout>& layouts,
                                    cudagray::Location location = cudagray::Location::kHost) {
  cudagray::OutputView view(frame.format, frame.width, frame.height, nullptr, 0, location);
  for (int plane = 0; plane < frame.planes_read(); ++plane) {
    view.planes[plane] = base + layouts[plane].offset;
    view.strides[plane] = layouts[plane].stride;
  }
  return view;
}

inline cudagray::Options options_of(const Recipe& recipe) {
  using namespace cudagray;
  return {
      Method(std::ranges::find(kMethods, recipe.method) - kMethods.begin()),
      ScaleMethod(std::ranges::find(kScaleMethods, recipe.scale_method) - kScaleMethods.begin()),
      recipe.range == "full" ? InputRange::kFull : InputRange::kLimited,
      recipe.significant_bits,
      0,
      recipe.crop ? std::optional(std::bit_cast<Rect>(*recipe.crop)) : std::nullopt,
      90 * recipe.quarters,
      recipe.mirror,
      recipe.border.has_value(),
      recipe.border.value_or(0)};
}

template <typename Error = std::invalid_argument>
void expect_throws(const std::function<void()>& call, const std::string& complaint) {
  std::string text = "no error";
  try {
    call();
  } catch (const Error& error) {
    text = error.what();
  }
  expect_contains(text, complaint);
}
