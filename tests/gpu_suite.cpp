// The built plugin on a real GPU. Without one this is a skip, or with CUDAGRAY_REQUIRE_GPU=1 a
// failure.
#include "support/gpu_probe.hpp"
#include "support/suite.hpp"

int main(int argc, char** argv) {
  g_setenv("CK_FORK", "no", TRUE);  // The probe starts CUDA, which does not survive a fork.
  gst_check_init(&argc, &argv);
  return has_gpu() ? run_suite("gpu", "cuda") : status_without_gpu();
}
