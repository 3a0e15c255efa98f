#pragma once

#include "core/frame_converter.hpp"
#include "media/frame_pool.hpp"
#include "media/source.hpp"

namespace cudagray {

// The upright grey that the options make of a source whose first frame this is.
PlaneShape gray_shape_of(const DecodedFrame& first, const ReadOptions& options);

// The kernel writes rows fastest that start on multiples of four pixels.
inline std::ptrdiff_t stride_for(PlaneShape gray, bool is_on_gpu) {
  return static_cast<std::ptrdiff_t>(round_up(gray.width, is_on_gpu ? 4 : 1)) * gray.pixel_size;
}

// Makes a source's frames upright and grey, at the size that its first one decides, or each its
// own.
class GrayConverter {
 public:
  // Opens the GPU, if the options need one. `reading` must outlive this.
  explicit GrayConverter(Reading& reading);

  // `first` is the source's first frame, if that may be another.
  Frame convert(const DecodedFrame& decoded, const std::optional<DecodedFrame>& first);

  // Room for so many frames like this one, with tight rows. The result views the first.
  Frame take_block(const DecodedFrame& decoded, const std::optional<DecodedFrame>& first,
                   std::size_t count);
  // Into such a block. A frame that keeps another size than the block's is a Failure.
  Transform convert(const DecodedFrame& decoded, OutputPlane out);
  // Only then is the block complete.
  void finish_block();

  // Into `gray`, for another converter with the same options, which has only to pass it on.
  DecodedFrame finished(const DecodedFrame& decoded, const DecodedFrame& first, Frame gray);

  // As in "cpu (CPU)": the backend in use, and its device.
  [[nodiscard]] std::string backend() const;

 private:
  void choose_size(const DecodedFrame& decoded, const std::optional<DecodedFrame>& first);
  Transform write(const DecodedFrame& decoded, OutputPlane out);
  void run(const Conversion& conversion, const InputImage& in, OutputPlane out);
  FramePool::Block allocate(std::size_t size) const;
  [[nodiscard]] Frame frame_of(const DecodedFrame& decoded, OutputPlane plane,
                               FramePool::Block owner, const Transform& transform) const;
  void warn_of_fallback(const char* reason);

  Reading& reading_;
  const ReadOptions& options_;
  Policy policy_;
  Device& device_;
  PlaneShape shape_{};  // It is empty until the first frame.
  double pixel_aspect_ = 1;
  Conversion made_for_{};
  std::unique_ptr<FrameConverter> converter_;
  std::vector<std::uint8_t> flattened_;
  FramePool pool_;
  FramePool blocks_;
  Gather gather_{};  // Finished frames that are still to be copied into a block.
  std::vector<FramePool::Block> gathered_;
};

}  // namespace cudagray
