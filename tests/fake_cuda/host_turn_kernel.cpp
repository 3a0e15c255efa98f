// The product's kernel, compiled for the host.
#include "cuda/turn_kernel.cu"  // NOLINT(bugprone-suspicious-include)
