// A picture file, read by libvips: a still, the frames of an animation, or the pages of a TIFF.
#pragma once

#include <gst/gst.h>

#include "reader/vips.hpp"
#include "util/refs.hpp"

namespace cudagray {

class Picture {
 public:
  // Whether libvips knows a file that begins so.
  static bool is_known(std::string_view head);
  // Throws if a file that begins so claims more than cudatogray's limits.
  static void check_claim(std::string_view head);

  explicit Picture(int file);
  explicit Picture(std::string bytes);

  // An upright frame of grey, RGB or RGBA, with a duration; or none after the last.
  Ref<GstSample> next();

 private:
  Ref<GstSample> read_page();

  std::string bytes_;
  VipsRef<VipsSource> source_;
  VipsRef<VipsImage> animation_;  // Every frame, one below the other.
  std::pair<long, long> first_size_;
  int pages_ = 1;
  int page_ = 0;
};

}  // namespace cudagray
