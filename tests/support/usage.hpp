// What this process holds.
#pragma once

#include <chrono>
#include <string>
#include <thread>

struct Usage {
  long heap;      // Bytes from malloc.
  long resident;  // Bytes of any kind, pinned ones included.
  long device;    // Bytes in use on the GPU, by any process.
  long threads;
};

// Waits until the thread pools have let their idle threads go.
Usage settled_usage();

// Linked only into the suites that have a device.
[[gnu::weak]] long device_bytes_in_use();

// The states of the workers in our thread pools and GLib's, as /proc gives them: S is asleep.
std::string pool_thread_states();
void stop_idle_pool_threads();

template <typename Condition>
void wait_until(Condition condition) {
  while (!condition()) {  // The case's timeout ends this.
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}
