// Until 3.14, an interpreter that is exiting ends a thread that asks for the GIL with pthread_exit,
// which aborts when it unwinds C++. This file is compiled without exceptions, so that the handler
// runs before any unwinding. It stops the thread for good, as later versions of Python do.
#include "native/gil.hpp"

#include <pthread.h>
#include <unistd.h>

namespace cudagray {

[[noreturn]] static void sleep_for_ever(void* /*unused*/) {
  for (;;) {
    pause();
  }
}

WithoutGil::~WithoutGil() {
  pthread_cleanup_push(sleep_for_ever, nullptr);
  PyEval_RestoreThread(state_);
  pthread_cleanup_pop(0);
}

}  // namespace cudagray
