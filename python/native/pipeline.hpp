// libcudagray-pipeline: the user's own GStreamer elements, with cudatogray behind them. Only this
// library links GStreamer, and it is loaded when it is first used. It has a C++ runtime of its own,
// so no exception may leave it.
#pragma once

#include <string>
#include <vector>

#include "media/frame.hpp"
#include "media/read_options.hpp"

namespace cudagray {

class Pipeline {
 public:
  struct Picture {
    Extent size{1, 1};
    double pixel_aspect = 1;
  };
  struct Pulled {
    Picture input;               // That the frame was made from.
    std::optional<Frame> frame;  // It has no owner, and is valid until the next pull.
    std::string error;           // It comes after the last frame.
    std::vector<std::string> warnings;
    bool has_ended = false;
    bool is_live = false;
  };

  virtual ~Pipeline() = default;

  // Waits a moment for a frame.
  virtual Pulled pull() noexcept = 0;
};

// `plugin` is the file that holds cudatogray. A failure to start comes from `pull`.
extern "C" [[gnu::visibility("default")]] Pipeline* cudagray_start_pipeline(
    const std::string& plugin, const std::string& description, const ReadOptions& options);

}  // namespace cudagray
