// Opens a picture, a video, a pipe, a camera or a URI, and gives its frames in grey as a viewer
// shows them. GStreamer must be initialised, with cudatogray in its registry.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <optional>
#include <set>

#include "reader/read_options.hpp"
#include "util/refs.hpp"

namespace cudagray {

// The constructor and `next` throw a Failure for bad input, and Interrupted when told to.
class Reader {
 public:
  Reader(const std::string& name, ReadOptions options);
  ~Reader();

  // The next frame, or none after the last. An input with no frame at all is a Failure.
  Ref<GstSample> next();

  // A live source has no end of its own. Only a file can be read a second time.
  [[nodiscard]] bool is_live() const;
  [[nodiscard]] bool is_file() const;
  // These three may be called once there has been a frame.
  [[nodiscard]] std::optional<double> share_done() const;
  [[nodiscard]] std::string backend() const;
  [[nodiscard]] std::set<std::string> warnings() const;

 private:
  class Source;
  std::unique_ptr<Source> source_;
};

}  // namespace cudagray
