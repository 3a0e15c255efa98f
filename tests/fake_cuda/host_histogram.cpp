// The device-pointer example's kernel, compiled for the host.
#include "histogram.cu"  // NOLINT(bugprone-suspicious-include)
