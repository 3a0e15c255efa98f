// The product's kernel, compiled for the host.
#include "cuda/gather_kernel.cu"  // NOLINT(bugprone-suspicious-include)
