// Gives the frames of a picture, a video, a pipe, a camera or a URL, upright and in grey.
#pragma once

#include "media/gray_converter.hpp"
#include "media/input.hpp"

namespace cudagray {

// The constructor and `next` throw a std::runtime_error for bad input, and Interrupted when told
// to.
class Reader {
 public:
  using OpenSource = std::function<std::unique_ptr<Source>(Reading&)>;

  // `input` must outlive this.
  Reader(const Input& input, ReadOptions options);
  Reader(const OpenSource& open, ReadOptions options);

  // The next frame, or none after the last. An input with no frame at all is a Failure. One that
  // has lost or spoiled frames gives all the others, and then throws a Damage.
  std::optional<Frame> next();
  // For a caller that wants no other. Only its own damage counts.
  Frame first();

  // For a caller that stops early: what `next` would have told at the end, of the frames so far.
  [[nodiscard]] std::optional<std::string> damage() const;
  // Throws that, or makes it a warning.
  void report_damage() { report_damage_within(frames_); }
  std::vector<std::string> take_warnings() { return reading_.diagnostics.take_warnings(); }

  [[nodiscard]] const Source& source() const { return *source_; }
  [[nodiscard]] std::string backend() const { return converter_.backend(); }

 private:
  [[nodiscard]] bool tolerates_damage() const;
  void report_damage_within(std::int64_t frames);

  Reading reading_;
  GrayConverter converter_;
  std::unique_ptr<Source> source_;
  std::optional<std::string> path_;
  std::int64_t frames_ = 0;
  Clock::time_point next_warning_;
};

}  // namespace cudagray
