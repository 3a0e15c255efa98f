// Opens a picture, a video, a pipe, a camera, a URI or a pipeline, and gives its frames in grey as
// a viewer shows them. GStreamer must be initialised, with cudatogray in its registry.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <optional>
#include <set>

#include "pixel/turn.hpp"
#include "reader/input.hpp"
#include "reader/read_options.hpp"
#include "util/refs.hpp"

namespace cudagray {

// The constructor and `next` throw a Failure for bad input, and Interrupted when told to.
class Reader {
 public:
  Reader(Input input, ReadOptions options);
  ~Reader();

  // The next frame, or none after the last. An input with no frame at all is a Failure, and so is
  // the end of a stream that has not reached a stated size or duration.
  Ref<GstSample> next();

  // Only a file can be read a second time.
  [[nodiscard]] bool is_file() const;
  // These may be called once there has been a frame.
  [[nodiscard]] std::optional<double> share_done() const;
  // A source that runs by the clock, or a URI that states no length, as a camera's MJPEG over HTTP.
  [[nodiscard]] bool is_live() const;
  // Those, and a pipe or a URI that states no duration.
  [[nodiscard]] bool may_be_endless() const;
  // What is left to do to a frame on the device, whose memory is the caller's to provide.
  [[nodiscard]] Turn pending_turn() const;
  // Whether a GPU can reach the frames.
  [[nodiscard]] bool has_gpu() const;
  [[nodiscard]] std::string backend() const;
  [[nodiscard]] std::set<std::string> warnings() const;

 private:
  class Source;
  std::unique_ptr<Source> source_;
};

}  // namespace cudagray
