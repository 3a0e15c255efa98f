#include "cuda/pointers.hpp"

#include <cuda.h>

#include "cuda/call.hpp"

namespace cudagray {

// For an address that the driver does not know, it succeeds, and the type is 0.
template <std::size_t kCount>
static void ask(const void* byte, const CUpointer_attribute (&asked)[kCount],
                void* const (&answers)[kCount]) {
  using Query = cudaError_t(unsigned, const CUpointer_attribute*, void* const*, const void*);
  static Query* const query = driver_function<Query>("cuPointerGetAttributes", 7000);
  check(query(kCount, asked, answers, byte), "cuPointerGetAttributes");
}

// Only the driver says how far a pinned block reaches, and an application may pin part of a buffer.
bool is_pinned(InputPlane plane) {
  plane = plane.in_memory_order();
  unsigned type = 0;
  const std::uint8_t* on_device = nullptr;
  const std::uint8_t* block = nullptr;
  std::size_t size = 0;
  ask(plane.data,
      {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
       CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE},
      {&type, &on_device, &block, &size});
  return type == CU_MEMORYTYPE_HOST && on_device == plane.data &&
         plane.row(plane.shape.height - 1) + plane.shape.row_bytes() <= block + size;
}

std::optional<Allocation> query_allocation(const void* byte) {
  unsigned type = 0;
  Context context;
  const std::uint8_t* start = nullptr;
  std::size_t size = 0;
  ask(byte,
      {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
       CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
       CU_POINTER_ATTRIBUTE_RANGE_SIZE},
      {&type, &context.device_id, &context.handle, &start, &size});
  if (type == 0) {
    return std::nullopt;
  }
  return Allocation{type == CU_MEMORYTYPE_HOST ? Context{} : context, start + size};
}

}  // namespace cudagray
