#include "core/cores.hpp"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <climits>
#include <fstream>

#include "core/image.hpp"

namespace cudagray {

Scheduling Scheduling::of_this_thread() {
  Scheduling ours{{}, sched_getscheduler(0), {}, getpriority(PRIO_PROCESS, 0)};
  sched_getaffinity(0, sizeof ours.affinity, ours.affinity);
  sched_getparam(0, &ours.parameters);
  return ours;
}

bool Scheduling::operator==(const Scheduling& other) const {
  return CPU_EQUAL_S(sizeof affinity, affinity, other.affinity) && policy == other.policy &&
         parameters.sched_priority == other.parameters.sched_priority && niceness == other.niceness;
}

// A quota is a time in each period. Without one, version 2 says "max" and version 1 says -1.
static std::size_t quota_in_cores(const std::filesystem::path& group) {
  long time = 0;
  long period = 0;
  std::ifstream(group / "cpu.max") >> time >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> time;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  return time > 0 && period > 0 ? divide_up(time, period) : UINT_MAX;
}

unsigned usable_cores(const std::filesystem::path& root) {
  const Scheduling ours = Scheduling::of_this_thread();
  std::size_t cores = std::max(CPU_COUNT_S(sizeof ours.affinity, ours.affinity), 1);

  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    // Every group above binds too, and a container may have its own mounted as the top one.
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    cores = std::min(cores, quota_in_cores(group));
    for (const auto& name : std::filesystem::path(path).relative_path()) {
      cores = std::min(cores, quota_in_cores(group /= name));
    }
  }
  return cores;
}

// A forked worker may have been given other cores.
static thread_local unsigned counted_cores = 0;
[[maybe_unused]] static const int kOnFork =
    pthread_atfork(nullptr, nullptr, [] { counted_cores = 0; });

unsigned cores_of_this_thread() {
  return counted_cores != 0 ? counted_cores : counted_cores = usable_cores();
}

}  // namespace cudagray
