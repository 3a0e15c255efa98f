#include "reader.hpp"

// One load for each thread is the fastest: two and four take 1% longer.
static __global__ void read_all(const uint4* in, std::size_t count, std::uint8_t* out) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  const uint4 words = in[index < count ? index : 0];
  // Or the load would be dropped. Neither noise nor blank padding gives this value in practice.
  if ((words.x ^ words.y ^ words.z ^ words.w) == 0x9e3779b9) {
    *out = 0;
  }
}

void launch_reader(const void* in, std::size_t bytes, std::uint8_t* out, cudaStream_t stream) {
  const std::size_t count = bytes / sizeof(uint4);
  read_all<<<count / 256 + 1, 256, 0, stream>>>(static_cast<const uint4*>(in), count, out);
}
