// The core's pixel cases alone, which need no plugin, and so can run under an emulator.
#include <hwy/highway.h>

#include "support/suite.hpp"

int main(int argc, char** argv) {
  gst_check_init(&argc, &argv);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    g_print("Instruction set: %s\n", hwy::TargetName(target));
  }
  return run_suite("core", "cpu");
}
