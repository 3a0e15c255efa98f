#pragma once

#include <condition_variable>
#include <mutex>

#include "native/frame.hpp"
#include "reader/reader.hpp"

namespace cudagray {

// Runs a Reader on a thread of its own, one frame ahead. No wait here is long, so Python can look
// for signals between them, and a source that hangs cannot take the interpreter with it.
class FrameQueue {
 public:
  // With `latest`, a live source's frame takes the place of one that is still waiting.
  static std::shared_ptr<FrameQueue> start(Input input, ReadOptions options, bool latest);

  // Waits a moment for a frame. Throws the source's failure, after the frames that came before it.
  std::optional<Frame> take();
  [[nodiscard]] bool has_ended() const;
  // Complete when the source has ended.
  [[nodiscard]] std::set<std::string> warnings() const;

  // Asks the source to stop, waits a moment, and returns whether it has.
  bool stop();

 private:
  void read(Input input, const ReadOptions& options, bool latest) noexcept;
  void copy_frames(Reader& reader, const ReadOptions& options, bool latest);
  void put(Frame frame, bool replaces);
  void change(auto edit);

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Frame> waiting_;
  std::shared_ptr<GpuFrames> gpu_;
  std::exception_ptr failure_;
  std::set<std::string> warnings_;
  std::atomic<bool> stopping_ = false;
  bool ended_ = false;
  bool stopped_ = false;
};

}  // namespace cudagray
