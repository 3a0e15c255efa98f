#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/image.hpp"

namespace cudagray {

// In seconds.
struct Timing {
  std::optional<double> timestamp;
  double duration = 0;
  double frame_rate = 0;  // The source's, if it states one.
};

// An upright grey frame, whose pixels stay as they are for as long as a copy of `owner` lives.
struct Frame {
  OutputPlane plane;             // On the host, its rows are tight.
  std::optional<int> device_id;  // None on the host.
  Timing timing;
  double pixel_aspect = 1;  // A pixel's width over its height.
  std::shared_ptr<void> owner;
  std::optional<std::string> path = std::nullopt;  // Of its file, if it has one.
};

}  // namespace cudagray
