// The product's scaling kernels, compiled for the host.
#include "cuda/area_kernel.cu"  // NOLINT(bugprone-suspicious-include)
