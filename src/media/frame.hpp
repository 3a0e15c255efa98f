#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/geometry.hpp"

namespace cudagray {

// In seconds.
struct Timing {
  // How far the timestamp may have been rounded down. A tick that is as long as a frame is exact.
  [[nodiscard]] double tolerance() const { return (tick <= 0.001 ? tick / 2 : 0) + 1e-7; }

  std::optional<double> timestamp;
  double duration = 0;
  double frame_rate = 0;  // The source's, if it states one.
  double tick = 0;        // The unit of the source's times.
  bool is_key = true;
};

// An upright grey frame, whose pixels stay as they are for as long as a copy of `owner` lives.
struct Frame {
  OutputPlane plane;             // On the host, its rows are tight.
  std::optional<int> device_id;  // None on the host.
  Timing timing;
  double pixel_aspect = 1;  // A pixel's width over its height.
  std::shared_ptr<void> owner;
  std::optional<std::string> path = std::nullopt;  // Of its file, if it has one.
  std::int64_t index = 0;                          // Among all of its source's.
  bool is_float = false;
  Transform transform = kIdentity;  // To the source's upright picture.
};

// Frames of one size in one block, with tight rows.
struct Batch {
  [[nodiscard]] OutputPlane place(std::size_t number) const {
    return {first.plane.data + number * first.plane.shape.bytes(), first.plane.stride,
            first.plane.shape};
  }

  Frame first;                     // It owns them all.
  std::vector<double> timestamps;  // NaN for a frame that has none.
  std::vector<std::int64_t> indices;
  std::vector<Transform> transforms;
};

inline Batch batch_of(Frame frame) {
  Batch batch{{}, {frame.timing.timestamp.value_or(NAN)}, {frame.index}, {frame.transform}};
  batch.first = std::move(frame);
  return batch;
}

}  // namespace cudagray
