// A decoded picture's memory, colours and orientation.
#pragma once

#include <span>

#include "media/source.hpp"

namespace cudagray {

// Grey, RGB of bytes, or RGB with a fourth sample. Words are little-endian, and `depth` is 8 to 16.
const PixelFormat& interleaved(int samples, int depth);

// Before any memory is taken for the picture.
void check_claim(const PixelFormat& format, std::int64_t width, std::int64_t height);

// With `has_alpha`, that is the fourth sample.
DecodedFrame view_of(const PixelFormat& format, InputPlane pixels, bool has_alpha = false);

// Memory that is kept from page to page, and is not touched until it is written.
class Canvas {
 public:
  std::span<std::uint8_t> take(std::size_t size);
  OutputPlane take(const PixelFormat& format, std::int64_t width, std::int64_t height);

 private:
  std::unique_ptr<std::uint8_t[]> memory_;
  std::size_t size_ = 0;
};

// In place, from CMYK to the first three of four samples. Adobe's JPEGs hold the inks inverted.
void inks_to_rgb(OutputPlane pixels, int depth, bool is_inverted, std::string_view icc_profile);
// Likewise, where a and b are neutral at half of their range.
void lab_to_rgb(OutputPlane pixels, int depth);

// By EXIF's and TIFF's number.
Turn turn_by_orientation(int number);
Turn turn_by_exif(std::string_view exif);

inline std::string_view as_text(const void* bytes, std::size_t size) {
  return {static_cast<const char*>(bytes), size};
}

}  // namespace cudagray
