// The product's kernel, compiled for the host.
#include "cuda/square_kernel.cu"  // NOLINT(bugprone-suspicious-include)
