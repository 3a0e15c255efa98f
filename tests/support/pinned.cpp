#include "support/pinned.hpp"

#include <cstring>

bool is_pinned(GstBuffer* buffer) {
  GstMapInfo map;
  fail_unless(gst_buffer_map(buffer, &map, GST_MAP_READ));
  cudaPointerAttributes attributes{};
  fail_unless_equals_int(cudaPointerGetAttributes(&attributes, map.data), cudaSuccess);
  gst_buffer_unmap(buffer, &map);
  return attributes.type == cudaMemoryTypeHost;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is MemoryPath's.
Ref<GstBuffer> store_in_pinned_memory(const Rig&, Bytes bytes) {
  if (bytes.empty()) {
    return buffer_of(bytes);
  }
  void* memory = nullptr;
  fail_unless_equals_int(cudaSetDevice(0), cudaSuccess);
  fail_unless_equals_int(cudaHostAlloc(&memory, bytes.size(), cudaHostAllocPortable), cudaSuccess);
  std::memcpy(memory, bytes.data(), bytes.size());
  return Ref<GstBuffer>(gst_buffer_new_wrapped_full(
      {}, memory, bytes.size(), 0, bytes.size(), memory, [](gpointer old) { cudaFreeHost(old); }));
}

static const MemoryPaths kPaths{{kSystemMemory, kSystemMemory, store_in_pinned_memory}};
