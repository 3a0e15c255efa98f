// The product's kernel, compiled for the host.
#include "cuda/gray_kernel.cu"  // NOLINT(bugprone-suspicious-include)
