// A picture file, read by libvips: a still, the frames of an animation, or the pages of a TIFF.
#pragma once

#include "media/picture/vips.hpp"
#include "media/source.hpp"

namespace cudagray {

class Picture {
 public:
  // Whether libvips knows a file that begins so. Its ImageMagick module takes much for TGA.
  static bool is_known(std::string_view head, bool may_guess);
  // Throws if a file that begins so claims more than the limits.
  static void check_claim(std::string_view head);

  explicit Picture(int file);
  explicit Picture(std::string bytes);

  // A frame of grey, RGB or RGBA with a duration, valid until the next call; or none after the
  // last.
  std::optional<DecodedFrame> next();

 private:
  std::optional<DecodedFrame> read_page();
  DecodedFrame decode(VipsRef<VipsImage> image, Timing timing);

  std::string bytes_;
  VipsRef<VipsSource> source_;
  VipsRef<VipsImage> animation_;  // Every frame, one below the other.
  std::unique_ptr<void, void (*)(gpointer)> pixels_{nullptr, g_free};
  std::pair<long, long> first_size_;
  int pages_ = 1;
  int page_ = 0;
};

}  // namespace cudagray
