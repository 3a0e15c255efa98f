#pragma once

#include <gst/base/gstbasetransform.h>

#include "util/debug.hpp"
#include "util/format_error.hpp"

namespace cudagray {

// Runs `work` and turns an exception, which must not reach GStreamer's C, into a bus error.
template <typename Work>
bool guarded(GstBaseTransform* self, const char* task, Work work) noexcept {
  try {
    work();
    return true;
  } catch (const FormatError& error) {
    GST_ELEMENT_ERROR(self, STREAM, FORMAT, ("Cannot %s: %s", task, error.what()), (nullptr));
  } catch (const std::exception& error) {
    GST_ELEMENT_ERROR(self, RESOURCE, FAILED, ("Cannot %s: %s", task, error.what()), (nullptr));
  }
  return false;
}

}  // namespace cudagray
