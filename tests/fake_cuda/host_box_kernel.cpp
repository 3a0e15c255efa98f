// The product's kernel, compiled for the host.
#include "cuda/box_kernel.cu"  // NOLINT(bugprone-suspicious-include)
