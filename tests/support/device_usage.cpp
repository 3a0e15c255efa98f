#include <cuda_runtime_api.h>

#include "support/suite.hpp"
#include "support/usage.hpp"

long device_bytes_in_use() {
  std::size_t free = 0;
  std::size_t total = 0;
  fail_unless_equals_int(cudaSetDevice(0), cudaSuccess);
  fail_unless_equals_int(cudaMemGetInfo(&free, &total), cudaSuccess);
  return long(total - free);
}
