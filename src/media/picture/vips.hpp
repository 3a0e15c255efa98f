// libvips' start, owners and errors.
#pragma once

#include <vips/vips.h>

#include <cstring>
#include <memory>

#include "media/first_process.hpp"

namespace cudagray {

struct VipsUnref {
  void operator()(gpointer object) const { g_object_unref(object); }
};
template <typename Object>
using VipsRef = std::unique_ptr<Object, VipsUnref>;

// libvips adds a line for each caller that an error passes, and the first has the cause.
[[noreturn]] inline void throw_vips_error() {
  g_autofree char* text = vips_error_buffer_copy();
  const std::string cause(text, std::strcspn(text, "\n"));
  // ImageMagick is libvips' last resort, and takes much that is no picture for TGA.
  const bool is_guess = cause.find("Magick") != std::string::npos;
  throw Failure(is_guess ? "it is damaged or of an unknown format: " : "", cause);
}

// Not before it is needed, as it loads many libraries.
inline void start_vips() {
  static FirstProcess first;
  first.require("had read a picture, and libvips");
  // A second thread's vips_init would return while the first is still at work.
  [[maybe_unused]] static const bool started = [] {
    if (vips_init("cudagray") != 0) {
      throw_vips_error();
    }
    vips_cache_set_max(0);  // No picture is read twice.
    return true;
  }();
}

}  // namespace cudagray
