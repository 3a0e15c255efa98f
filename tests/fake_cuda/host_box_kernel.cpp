// GCC takes shared memory that another thread fills for uninitialized.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

// The product's kernel, compiled for the host.
#include "cuda/box_kernel.cu"  // NOLINT(bugprone-suspicious-include)
