#pragma once

#include <unistd.h>

#include <atomic>

#include "media/errors.hpp"

namespace cudagray {

// Guards a library whose threads a forked child would lack, and wait for.
class FirstProcess {
 public:
  // Throws in any process but the first that has called it.
  void require(const char* story) {
    if (pid_t first = 0; !first_.compare_exchange_strong(first, getpid()) && first != getpid()) {
      throw Failure(
          "this process was forked from one that ", story,
          " does not survive that; start workers with the 'spawn' or 'forkserver' method");
    }
  }

 private:
  std::atomic<pid_t> first_ = 0;
};

}  // namespace cudagray
