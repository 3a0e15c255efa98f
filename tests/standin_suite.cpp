// The real element, core and kernel source, linked against the stand-in CUDA runtime.
#include "rgb_to_gray.hpp"
#include "support/suite.hpp"

int main(int argc, char** argv) {
  // The built plugin must stay out of the registry: it has the same type names.
  g_unsetenv("GST_PLUGIN_PATH");
  g_unsetenv("GST_PLUGIN_PATH_1_0");
  gst_check_init(&argc, &argv);
  gst_element_register(nullptr, "cudargbtogray", GST_RANK_NONE, GST_TYPE_CUDA_RGB_TO_GRAY);
  return run_suite("standin", "cuda");
}
