#pragma once

#include <condition_variable>
#include <mutex>

#include "media/reader.hpp"
#include "native/gpu_frames.hpp"

namespace cudagray {

// Runs a Reader on a thread of its own, one frame or batch ahead. No wait here is long, so Python
// can look for signals between them, and a source that hangs cannot take the interpreter with it.
class FrameQueue {
 public:
  using OpenReader = std::function<std::unique_ptr<Reader>(const ReadOptions&)>;

  struct Item {
    Batch batch;
    GpuFrames* lender = nullptr;        // Of a frame on a GPU, which keeps it alive.
    std::optional<std::string> damage;  // In the frames up to this one.
  };

  // With `latest`, a live source's frame takes the place of one that is still waiting. With a
  // `batch` of 0, each frame comes by itself, and may have padded rows.
  static std::shared_ptr<FrameQueue> start(OpenReader open, ReadOptions options, std::size_t batch);

  // Waits a moment for a frame. Throws the source's failure, after the frames that came before it.
  std::optional<Item> take();
  [[nodiscard]] bool has_ended() const;
  // After `stop`, they include any damage in the frames that were taken, unless `take` has told it.
  std::vector<std::string> take_warnings();

  // Asks the source to stop, waits a moment, and returns whether it has.
  bool stop();

 private:
  void read(OpenReader open, const ReadOptions& options) noexcept;
  void put(Item item, bool replaces);
  std::optional<Batch> next_of(Reader& reader) const;
  void change(const auto& edit);

  std::size_t batch_ = 0;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Item> waiting_;
  std::shared_ptr<GpuFrames> gpu_;
  std::exception_ptr failure_;
  std::vector<std::string> warnings_;
  std::optional<std::string> untold_damage_;
  std::atomic<bool> stopping_ = false;
  bool ended_ = false;
  bool stopped_ = false;
};

}  // namespace cudagray
