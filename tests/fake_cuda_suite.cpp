// The real element, core and kernel source, linked against the fake CUDA runtime.
#include "support/linked_element.hpp"

int main(int argc, char** argv) {
  init_with_linked_element(argc, argv);
  return run_suite("fake-cuda", "cuda");
}
