#pragma once

#include "core/formats.hpp"
#include "core/policy.hpp"
#include "cudagray/media.hpp"
#include "media/watchdog.hpp"

namespace cudagray {

using media::Selection;

struct ReadOptions : Options {
  // The crop is of the upright picture, and the size is the final one. A side of 0 follows from the
  // picture's shape.
  int width = 0;
  int height = 0;
  const PixelFormat* gray_format = &kGray8;
  Range range = Range::kFull;  // Of the grey. Limited is for an encoder.
  Backend backend = Backend::kFastest;
  std::optional<int> device_id;  // The GPU that is to hold the frames, in its primary context.
  bool keeps_sizes = false;      // Or every frame has the size of the first.
  bool latest = false;           // No decoder is to hold back a frame of an endless source.
  bool keep_going = false;       // Damage is a warning.
  Timeout timeout;
  Selection selection{};
  bool reconnects = false;
  std::int64_t most_frames = INT64_MAX;  // No more will be asked for, so none is decoded ahead.
  // On the thread that asks for frames.
  std::function<void(const std::string&)> warn = [](const std::string&) {};

  [[nodiscard]] const PixelFormat& format() const { return *gray_format; }

  // For a source whose frames have been converted with these options, floats perhaps apart.
  [[nodiscard]] ReadOptions for_gray_frames() const {
    ReadOptions copying = *this;
    copying.width = copying.height = copying.significant_bits = 0;
    copying.crop.reset();
    copying.rotate = 0;
    copying.mirror = false;
    copying.input_range = InputRange::kAuto;
    copying.backend = Backend::kFastest;
    return copying;
  }
};

}  // namespace cudagray
