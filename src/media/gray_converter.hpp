#pragma once

#include "core/frame_converter.hpp"
#include "media/frame_pool.hpp"
#include "media/source.hpp"

namespace cudagray {

// Makes a source's frames upright and grey, at the size that its first one decides, or each its
// own.
class GrayConverter {
 public:
  // Opens the GPU, if the options need one. `reading` must outlive this.
  explicit GrayConverter(Reading& reading);

  Frame convert(const DecodedFrame& decoded);

  // As in "cpu (CPU)": the backend in use, and its device.
  [[nodiscard]] std::string backend() const;

 private:
  void choose_size(const DecodedFrame& first);
  Frame take_frame(PlaneShape shape);
  void warn_of_fallback(const char* reason);

  Reading& reading_;
  const ReadOptions& options_;
  Policy policy_;
  Device device_;
  PlaneShape shape_{};  // Upright. It is empty until the first frame.
  double pixel_aspect_ = 1;
  Conversion made_for_{};
  std::unique_ptr<FrameConverter> converter_;
  std::vector<std::uint8_t> flattened_;
  FramePool pool_;
};

}  // namespace cudagray
