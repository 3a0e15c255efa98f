#pragma once

#include <gst/base/gstbasetransform.h>

#include "buffer/layout.hpp"
#include "buffer/metas.hpp"
#include "core/frame_converter.hpp"
#include "element/settings.hpp"
#include "pool/allocation.hpp"
#include "pool/wait.hpp"

namespace cudagray {

void warn_of_fallback(GstBaseTransform* element, const char* reason);

// What a start settles: the properties' policy as it then stood, and the device that it led to.
struct Hardware {
  Policy policy;
  Device device;
};

// The outcome of one negotiation: both formats, the converter and the output pool. Frames need
// nothing else, and change none of it. Failures are exceptions.
class Session {
 public:
  // Takes over the converter of the `previous` session if that has the right memory.
  Session(GstBaseTransform* element, const FrameFormat& in, const FrameFormat& out,
          const Hardware& hardware, std::atomic<std::uint64_t>& device_allocations,
          std::unique_ptr<Session> previous);
  // Completes it. This comes second so that the converter has the first claim on the device.
  void set_downstream(Downstream downstream) { downstream_ = std::move(downstream); }

  [[nodiscard]] const FrameFormat& input() const { return in_; }
  [[nodiscard]] const FrameFormat& output() const { return out_; }
  [[nodiscard]] std::string pinning_failure() const { return converter_->pinning_failure(); }

  // How many of upstream's frames downstream may hold, as they pass unchanged.
  [[nodiscard]] guint input_frames_held() const;
  // The input as the output, if it needs no change and downstream takes it as it lies. Else null.
  Ref<GstBuffer> pass_through(GstBuffer* in, const Settings& settings);

  // Whoever shares downstream's pool deactivates it when they stop.
  [[nodiscard]] bool has_lost_its_pool() const;
  Acquired take_output_frame(PoolWait& wait);
  Route convert(GstBuffer* in, GstBuffer* out, const Settings& settings, FrameTimes* times);
  // What that did to positions.
  [[nodiscard]] Move move_of(GstBuffer* in, const Settings& settings) const;

 private:
  [[nodiscard]] Conversion conversion_for(const Settings& settings) const;
  [[nodiscard]] bool moves_pixels(const Settings& settings) const;
  [[nodiscard]] std::optional<Crop> crop_to_scale(GstBuffer* in, const Settings& settings) const;
  [[nodiscard]] Geometry in_rows(Geometry lines) const;
  [[nodiscard]] bool may_pass() const;  // By the caps alone.

  GstBaseTransform* element_;
  FrameFormat in_;
  FrameFormat out_;
  Hardware hardware_;
  std::unique_ptr<FrameConverter> converter_;
  Downstream downstream_;
  bool pool_was_activated_ = false;
  bool warned_of_layout_ = false;  // Under these input caps.
};

}  // namespace cudagray
