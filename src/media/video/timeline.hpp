#pragma once

#include <deque>
#include <map>

#include "media/frame.hpp"
#include "media/video/ffmpeg.hpp"

namespace cudagray {

// Gives frames times that rise, and count from the first.
//
// AVI, and some MP4 and Matroska files, hold no display times. Their packets' decoding times are
// the same set, so frames get those in order. A frame with neither follows the last one by the
// stream's rate.
class Timeline {
 public:
  // A frame's time depends on so many packets behind its own, however far they are read ahead.
  static constexpr std::int64_t kLookAhead = 2;

  // A live stream with no times and no rate, as MJPEG over HTTP, goes by the clock.
  Timeline(const AVStream& track, bool is_live);

  // Keeps a packet's times. Its `pts` becomes a number, by which its frame is known.
  void take(AVPacket& packet);
  // `coded_rate` is the one that the decoder has found, or 0.
  Timing timing_of(const Picture& frame, double coded_rate);

 private:
  struct Times {
    std::int64_t shown = AV_NOPTS_VALUE;
    std::int64_t duration = 0;
    bool is_key = false;
  };

  struct Stamps {
    std::int64_t pts, dts, duration;
    int flags;
  };

  void admit_next();
  Times take_times_of(const Picture& frame);
  void drop_oldest();
  double on_our_scale(double given, bool may_be_joint);

  const AVStream& track_;
  bool is_live_;
  std::deque<Stamps> ahead_;
  std::int64_t packets_ = 0;               // Before those.
  std::map<std::int64_t, Times> waiting_;  // By number.
  std::deque<std::int64_t> decoding_times_;
  std::int64_t last_time_ = AV_NOPTS_VALUE;
  bool has_display_times_ = false;
  std::int64_t newest_ = -1;  // The highest number of a frame so far.

  // The rest are in seconds.
  std::optional<double> last_;
  double step_;
  std::optional<std::pair<double, double>> anchor_;  // A time of the stream's, and ours for it.
};

}  // namespace cudagray
