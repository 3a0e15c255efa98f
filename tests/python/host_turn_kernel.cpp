// The package's kernel, compiled for the host.
#include "native/turn_kernel.cu"  // NOLINT(bugprone-suspicious-include)
