#pragma once

#include <tiffio.h>

#include <functional>

#include "media/picture/canvas.hpp"

namespace cudagray {

// Of the current directory, or what the standard gives it, or 0.
template <typename Value>
Value tag_of(TIFF* tiff, std::uint32_t tag) {
  Value value{};
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

// The pixels of a TIFF's directory.
class TiffPage {
 public:
  // Valid until the next call. `on_loss` is called for strips or tiles that are spoiled or left
  // black. With `guesses_alpha`, the file has not said what its extra samples are.
  DecodedFrame decode(TIFF* tiff, bool guesses_alpha, const std::function<void()>& on_loss);

 private:
  Canvas colors_;
  Canvas alpha_;
  Canvas chunk_;
};

}  // namespace cudagray
