// The cases with several threads, for ThreadSanitizer. The argument is cpu, or cuda for fake CUDA.
#include "support/linked_element.hpp"

// It cannot see GLib's locks, so it must not judge what GLib and GStreamer do under them.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" const char* __tsan_default_options() { return "halt_on_error=1:report_mutex_bugs=0"; }
extern "C" const char* __tsan_default_suppressions() {
  return "race:gst_cuda_*_parent_class\n"  // Written once, under GType's lock.
         "called_from_lib:libglib-2.0.so\n"
         "called_from_lib:libgobject-2.0.so\n"
         "called_from_lib:libgstreamer-1.0.so\n"
         "called_from_lib:libgstbase-1.0.so\n"
         "called_from_lib:libgstvideo-1.0.so\n"
         "called_from_lib:libgstcheck-1.0.so\n";
}
// NOLINTEND(bugprone-reserved-identifier)

int main(int argc, char** argv) {
  init_with_linked_element(argc, argv);
  return run_suite("threads", argc > 1 ? argv[1] : "cpu");
}
