// The product's kernel, compiled for the host.
#include "cuda/kernel.cu"  // NOLINT(bugprone-suspicious-include)
