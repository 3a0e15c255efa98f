// The built plugin's CPU backend.
#include "support/suite.hpp"

int main(int argc, char** argv) {
  g_setenv("CUDA_VISIBLE_DEVICES", "-1", TRUE);
  gst_check_init(&argc, &argv);
  return run_suite("cpu", "cpu");
}
