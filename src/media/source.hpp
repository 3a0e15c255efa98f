// What a Reader gets its frames from.
#pragma once

#include <atomic>

#include "core/cores.hpp"
#include "media/diagnostics.hpp"
#include "media/frame.hpp"
#include "media/gpu.hpp"
#include "media/read_options.hpp"
#include "pixel/turn.hpp"

namespace cudagray {

// A view of a frame as it was decoded, with what a viewer would still do to it.
struct DecodedFrame {
  // What stays valid when the frame has gone.
  [[nodiscard]] DecodedFrame without_pixels() const {
    DecodedFrame rest = *this;
    rest.image = {};
    rest.alpha.reset();
    rest.owner.reset();
    return rest;
  }

  ImageSpec spec;
  InputImage image;
  // Its samples are as deep as the image's, and `pixel_size` bytes apart. On the host alone.
  std::optional<InputPlane> alpha = std::nullopt;
  bool is_premultiplied = false;
  bool is_interlaced = false;  // On the host alone.
  Turn turn{};
  double pixel_aspect = 1;
  Timing timing{};
  std::optional<std::string> path = std::nullopt;
  std::shared_ptr<void> owner = nullptr;  // Of a finished grey frame, which needs no copy.
  bool is_finished = false;               // It is what the options ask for, and in their place.
  Transform transform = kIdentity;  // To the source's upright picture, if this is made from that.
  std::int64_t index = 0;
  // By FFmpeg's names.
  const char* codec = "";
  const char* transfer = nullptr;
  int depth = 0;  // As it is stored, if that is not its format's.
};

// So many processes decode at once, as a DataLoader's workers do, and each keeps to its share.
inline std::atomic<int>& processes_sharing() {
  static std::atomic<int> count = 1;
  return count;
}

// What a Reader lends to its source.
struct Reading {
  [[nodiscard]] unsigned threads() const {
    return options.n_threads > 0 ? options.n_threads : cores;
  }

  ReadOptions options;
  unsigned cores = std::max(cores_of_this_thread() / processes_sharing(), 1U);
  Watchdog watchdog{options.timeout};
  Diagnostics diagnostics{};
  bool keeps_to_one_decoder = false;
  Device device{};  // That converts.
  std::optional<std::string> nvdec_name =
      std::nullopt;                    // Of a GPU that has taken over from the CPU.
  std::unique_ptr<Gpu> gpu = nullptr;  // If the frames are wanted on one.
};

class Source {
 public:
  virtual ~Source() = default;

  // Valid until the next call. None after the last.
  virtual std::optional<DecodedFrame> next() = 0;

  // These may be called once there has been a frame.
  // A source that runs by the clock, or a URL that states no length, as a camera's MJPEG over HTTP.
  [[nodiscard]] virtual bool is_live() const { return false; }
  // Those, and a pipe or a URL that states no duration.
  [[nodiscard]] virtual bool may_be_endless() const { return is_live(); }
  [[nodiscard]] virtual std::optional<double> share_done() const { return std::nullopt; }
};

}  // namespace cudagray
