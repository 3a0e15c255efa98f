#pragma once

#include <gst/gst.h>

namespace cudagray {

inline GstDebugCategory* debug_category() {
  static GstDebugCategory* const category = [] {
    GstDebugCategory* created = nullptr;
    GST_DEBUG_CATEGORY_INIT(created, "cudagray", 0, "Conversion to grey with CUDA");
    return created;
  }();
  return category;
}

}  // namespace cudagray

#define GST_CAT_DEFAULT cudagray::debug_category()
