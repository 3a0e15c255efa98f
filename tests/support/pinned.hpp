#pragma once

#include <cuda_runtime_api.h>

#include "support/suite.hpp"

inline bool is_pinned(GstBuffer* buffer) {
  GstMapInfo map;
  fail_unless(gst_buffer_map(buffer, &map, GST_MAP_READ));
  cudaPointerAttributes attributes{};
  fail_unless_equals_int(cudaPointerGetAttributes(&attributes, map.data), cudaSuccess);
  gst_buffer_unmap(buffer, &map);
  return attributes.type == cudaMemoryTypeHost;
}
