#include "support/usage.hpp"

#include <glib.h>
#include <malloc.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <vector>

// A sanitizer replaces malloc, and keeps freed memory resident on purpose.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

// A thread that is ending is still listed for a moment, with nothing to read.
static std::vector<std::string> thread_stats() {
  std::vector<std::string> lines;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::getline(std::ifstream(task.path() / "stat"), lines.emplace_back());
  }
  std::erase(lines, "");
  return lines;
}

std::string pool_thread_states() {
  std::string states;
  for (const std::string& line : thread_stats()) {
    if (line.find("(pool") != std::string::npos &&
        line.find("(pool-spawner") == std::string::npos) {
      states += line.at(line.rfind(')') + 2);
    }
  }
  return states;
}

void stop_idle_pool_threads() {
  wait_until([] { return g_thread_pool_stop_unused_threads(), pool_thread_states().empty(); });
}

Usage settled_usage() {
  stop_idle_pool_threads();
  Usage usage{};
  usage.device = device_bytes_in_use != nullptr ? device_bytes_in_use() : 0;
  usage.threads = std::ssize(thread_stats());
  if (__sanitizer_get_current_allocated_bytes != nullptr) {
    usage.heap = long(__sanitizer_get_current_allocated_bytes());
    return usage;
  }
  malloc_trim(0);
  const struct mallinfo2 heap = mallinfo2();
  usage.heap = long(heap.uordblks + heap.hblkhd);
  long mapped_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> usage.resident;
  usage.resident *= sysconf(_SC_PAGESIZE);
  return usage;
}
