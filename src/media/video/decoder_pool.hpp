// What the sources of a process share, so that each opens little, and none takes the whole machine.
// A forked child begins afresh.
#pragma once

#include <atomic>
#include <memory>
#include <string>

namespace cudagray {
namespace decoder_pool {

enum class Family { kSoftwareDecoder, kNvdecDecoder, kDeviceMemory };

// One that is idle, or null.
std::shared_ptr<void> take(Family family, const std::string& kind);
// For a caller that then makes one. If many of other kinds are idle, the oldest goes.
void make_room(Family family);
// It is closed if nobody takes it for some seconds.
void put(Family family, std::string kind, std::shared_ptr<void> idle) noexcept;
// Those of such kinds are closed soon, on another thread.
void let_go(const std::string& prefix);
// For want of memory. Returns when they are closed.
void close_all();

// For a thread that decodes ahead. The process's exit waits until none is left.
class Presence {
 public:
  Presence();
  ~Presence();
  Presence(const Presence&) = delete;
  Presence& operator=(const Presence&) = delete;

  // If so, it must stop.
  static bool is_exiting();
};

// To be called once CUDA has started, so that the exit stops those threads before it stops CUDA.
void stop_before_cuda();

}  // namespace decoder_pool

// One source's claim to the cores, or to a GPU's decoding engines.
class Claim {
 public:
  static constexpr int kCores = -1;

  // It counts for as long as any of these lives, on any thread.
  class Use {
   public:
    explicit Use(Claim& claim);
    ~Use();
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

   private:
    Claim& claim_;
  };

  explicit Claim(int device_id);

  // Of so many, among the sources that are decoding there now. At least 1.
  [[nodiscard]] int share_of(int all) const;

 private:
  std::atomic<int>& sources_;
  std::atomic<int> uses_ = 0;
};

}  // namespace cudagray
