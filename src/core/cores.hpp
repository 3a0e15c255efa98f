#pragma once

#include <sched.h>

#include <filesystem>

namespace cudagray {

// Where and how urgently a thread runs. The threads that it starts inherit all of this.
struct Scheduling {
  static Scheduling of_this_thread();
  bool operator==(const Scheduling& other) const;

  cpu_set_t affinity[8];  // For the 8,192 cores that Linux can have.
  int policy;
  sched_param parameters;
  int niceness;
};

// The cores that this thread and its helpers may keep busy: those of its affinity, within the
// quotas of the process's control groups. GLib counts no quota. `root` holds proc/ and sys/.
unsigned usable_cores(const std::filesystem::path& root = "/");

// The same, but counted once for each thread, as that reads several files.
unsigned cores_of_this_thread();

}  // namespace cudagray
