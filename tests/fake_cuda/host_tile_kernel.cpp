// The product's kernel, compiled for the host.
#include "cuda/tile_kernel.cu"  // NOLINT(bugprone-suspicious-include)
