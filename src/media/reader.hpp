// Gives the frames of a picture, a video, a pipe, a camera or a URL, upright and in grey.
#pragma once

#include "media/gray_converter.hpp"
#include "media/input.hpp"
#include "media/selector.hpp"

namespace cudagray {

// The constructor and `next` throw a std::runtime_error for bad input, and Interrupted when told
// to.
class Reader {
 public:
  // `input` must outlive this.
  Reader(const Input& input, ReadOptions options);
  Reader(const OpenMedium& open, ReadOptions options);

  // The next frame of the selection, or none after the last. An input with no frame at all is a
  // Failure. One that has lost or spoiled frames gives all the others, and then throws a Damage.
  std::optional<Frame> next();
  // So many of them, or fewer before the end or a failure.
  std::optional<Batch> next(std::size_t count);
  // For a caller that wants no other. Only its own damage counts.
  Frame first();

  // For a caller that stops early: what `next` would have told at the end, of the frames so far.
  [[nodiscard]] std::optional<std::string> damage() const;
  // Throws that, or makes it a warning.
  void report_damage();

  [[nodiscard]] const Selector& source() const { return selector_; }
  [[nodiscard]] std::string backend() const { return converter_.backend(); }

 private:
  std::optional<DecodedFrame> decode();
  [[nodiscard]] bool tolerates_damage() const;

  Reading reading_;
  GrayConverter converter_;
  Selector selector_;
  std::optional<std::string> path_;
  std::exception_ptr failure_;  // That ended the last batch.
  Clock::time_point next_warning_;
};

}  // namespace cudagray
