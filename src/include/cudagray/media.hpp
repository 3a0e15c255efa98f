// libcudagray-media: grey frames from pictures, videos, cameras and URLs, with the bytes of the
// cudagray command. This header needs C++17.
//
// Errors. A bad option throws std::invalid_argument, and a frame's number that a Video lacks
// std::out_of_range. Any other failure throws a std::runtime_error that names the cause.
//
// The ABI is not yet stable: each minor version has a soname of its own.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "cudagray.hpp"

namespace cudagray::media {

struct Options {
  // The final size. A side of 0 follows from the picture's shape, and two keep its size.
  int width = 0;
  int height = 0;
  int depth = 8;  // Or 16, or 32 for floats.
  // Its crop is of the upright picture.
  cudagray::Options formula{};            // Its `n_threads` also bounds the decoders.
  std::optional<int> gpu = std::nullopt;  // That is to hold the frames, in its primary context.
  int timeout = 10;         // Seconds for which the source may be silent, or 0 for ever.
  bool keep_going = false;  // Damage is a warning.
  bool reconnect = false;   // For a Reader's camera.
  // On the thread that asks for frames. By default, warnings go to standard error.
  std::function<void(const std::string&)> warn = nullptr;
  bool is_float = false;  // With a depth of 16 or 32.
};

// Which frames a Reader gives. Each of these picks from what those before it leave.
struct Selection {
  [[nodiscard]] bool skips_frames() const { return start > 0 || keyframes || fps > 0 || step > 1; }

  double start = 0;                                      // In seconds from the first frame.
  double end = std::numeric_limits<double>::infinity();  // It is left out.
  bool keyframes = false;
  double fps = 0;  // The first frame at or after each tick from `start`, and none twice.
  std::int64_t step = 1;
};

// Frames of one size, one behind the other with tight rows. They are complete, and stay valid for
// as long as a copy of this lives. On a GPU, your own work on them must be done before that ends.
struct Frames {
  [[nodiscard]] std::size_t size() const { return indices.size(); }
  [[nodiscard]] OutputView operator[](std::size_t number) const {
    const std::size_t stride = std::size_t(width) * (depth / 8);
    return {is_float ? (depth == 16 ? "GRAY_F16LE" : "GRAY_F32LE")
                     : (depth == 8 ? "GRAY8" : "GRAY16_LE"),
            width,
            height,
            static_cast<char*>(pixels.get()) + number * height * stride,
            stride,
            location};
  }

  std::shared_ptr<void> pixels;
  int width = 0;
  int height = 0;
  int depth = 8;
  Location location = Location::kHost;
  std::vector<double> timestamps;     // In seconds from the source's first frame.
  std::vector<std::int64_t> indices;  // Among all of the source's frames.
  std::vector<Transform> transforms;  // To the source's upright picture.
  bool is_float = false;
};

// Reads a path, a folder, a URL, a V4L2 device or "-" in order. It serves one thread at a time.
class Reader {
 public:
  CUDAGRAY_API explicit Reader(const std::string& source, const Options& options = {},
                               const Selection& selection = {});

  // Fewer come only at the end or before a failure, and none after the last. A source that is cut
  // or damaged gives every frame that can be had, and then throws.
  CUDAGRAY_API Frames next(std::size_t count = 1);

 private:
  struct State;
  std::unique_ptr<State, void (*)(State*)> state_;
};

// Any frames of a path, a folder or a URL that can seek, each as a Reader gives it. Any threads may
// call it at once. Copies share one index, which is made when it is first needed.
class Video {
 public:
  struct Info {
    std::string codec;
    int width;  // Of the source, upright.
    int height;
    int depth;
    std::string transfer;  // Empty if the source does not say.
  };

  CUDAGRAY_API explicit Video(const std::string& source, const Options& options = {});

  [[nodiscard]] CUDAGRAY_API Info info() const;
  [[nodiscard]] CUDAGRAY_API std::int64_t size() const;
  [[nodiscard]] CUDAGRAY_API double fps() const;
  [[nodiscard]] CUDAGRAY_API double duration() const;
  [[nodiscard]] CUDAGRAY_API std::vector<double> timestamps() const;
  // The frame that is on show at that time.
  [[nodiscard]] CUDAGRAY_API std::int64_t index_at(double seconds) const;

  // In any order, and with repeats.
  [[nodiscard]] CUDAGRAY_API Frames read(const std::vector<std::int64_t>& indices) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace cudagray::media
