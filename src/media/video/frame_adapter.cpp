#include "media/video/frame_adapter.hpp"

#include <cstring>

#include "core/conversion.hpp"
#include "core/limits.hpp"
#include "media/video/log.hpp"
#include "media/video/pixel_formats.hpp"

namespace cudagray {
namespace {

// The nearest of the eight. The matrix takes (x, y) to (m0 x + m3 y, m1 x + m4 y).
Turn turn_by(const std::uint8_t* display_matrix) {
  std::int32_t m[5];
  std::memcpy(m, display_matrix, sizeof m);
  const bool mirrors = double(m[0]) * m[4] < double(m[1]) * m[3];
  const double cosine = mirrors ? -double(m[0]) : m[0];
  const double sine = m[1];
  const int quarters = std::abs(cosine) >= std::abs(sine) ? (cosine < 0 ? 2 : 0) : sine > 0 ? 1 : 3;
  return {quarters, mirrors};
}

// Grey is full range unless it is described, as FFmpeg writes it. The range's flag tells nothing,
// because x265 writes "limited" when it is given none. H.265's decoder overrules the container's
// range even if the stream has none.
Range range_of(const AVFrame& frame, const AVStream* track, ColorModel model) {
  const bool is_described =
      frame.colorspace != AVCOL_SPC_UNSPECIFIED && frame.colorspace != AVCOL_SPC_RGB;
  std::optional<Range> stated;
  if (track == nullptr || frame.color_range == AVCOL_RANGE_JPEG ||
      track->codecpar->color_range == AVCOL_RANGE_JPEG) {
    stated = Range::kFull;
  } else if (model == ColorModel::kGray && is_described && frame.color_range == AVCOL_RANGE_MPEG) {
    stated = Range::kLimited;
  }
  return resolve_range(InputRange::kAuto, stated, model);
}

// PNG's decoder flags a frame whose pixels were only sent in another order.
bool has_fields(const AVStream* track) {
  return track != nullptr && track->codecpar->codec_id != AV_CODEC_ID_PNG &&
         track->codecpar->codec_id != AV_CODEC_ID_APNG;
}

void require(int status, const LogCapture& log) {
  if (status < 0) {
    throw Failure("a frame cannot be copied: ", log.cause_of(status));
  }
}

}  // namespace

FrameAdapter::FrameAdapter(AVStream* track) : track_(track) {
  if (const std::uint8_t* matrix = track != nullptr ? display_matrix_of(*track) : nullptr) {
    turn_ = turn_by(matrix);
  }
}

DecodedFrame FrameAdapter::view_of(AVFrame& frame, AVPixelFormat coded) {
  // The stream says so once, for the frames that follow too.
  if (const AVFrameSideData* side = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX)) {
    turn_ = turn_by(side->data);
  }
  const bool is_from_nvdec = frame.format == AV_PIX_FMT_CUDA;
  const bool is_on_device = is_from_nvdec && !is_interlaced(frame);
  const AVFrame& pixels = is_on_device                                        ? frame
                          : is_from_nvdec                                     ? downloaded(frame)
                          : layout_of(AVPixelFormat(frame.format)) != nullptr ? frame
                                                                              : unpacked(frame);
  const Layout& layout =
      is_from_nvdec ? nvdec_layout_of(frame, coded) : *layout_of(AVPixelFormat(pixels.format));
  const PlaneShape shape{int(frame.width - frame.crop_left - frame.crop_right),
                         int(frame.height - frame.crop_top - frame.crop_bottom),
                         layout.format.pixel_size};
  const auto plane = [&](int index, int offset, int step) {
    return InputPlane{pixels.data[index] + offset, pixels.linesize[index], {0, 0, step}}.cropped(
        {int(frame.crop_left), int(frame.crop_top), shape.width, shape.height});
  };
  const bool is_gray =
      coded == AV_PIX_FMT_GRAY8 || (!is_from_nvdec && is_mono(AVPixelFormat(frame.format)));
  const AVRational aspect =
      track_ != nullptr ? av_guess_sample_aspect_ratio(nullptr, track_, &frame) : AVRational{};
  DecodedFrame view{
      .spec = {&layout.format, shape.width, shape.height,
               range_of(frame, track_, is_gray ? ColorModel::kGray : layout.format.model),
               is_on_device ? Location::kDevice : Location::kHost},
      .image = {.planes = {}, .count = layout.format.planes},
      .is_interlaced = is_interlaced(frame) && has_fields(track_),
      .turn = turn_,
      .pixel_aspect = aspect.num > 0 ? av_q2d(aspect) : 1,
      .codec = track_ != nullptr ? avcodec_get_name(track_->codecpar->codec_id) : "",
      .transfer = frame.color_trc != AVCOL_TRC_UNSPECIFIED ? av_color_transfer_name(frame.color_trc)
                                                           : nullptr,
      .depth = is_from_nvdec ? 0 : av_pix_fmt_desc_get(AVPixelFormat(frame.format))->comp[0].depth};
  for (int index = 0; index < view.image.count; ++index) {
    view.image.planes[index] = plane(index, 0, shape.pixel_size);
  }
  if (const AVComponentDescriptor* alpha = layout.alpha) {
    view.alpha = plane(alpha->plane, alpha->offset, alpha->step);
  }
  return view;
}

// The CPU merges fields.
const AVFrame& FrameAdapter::downloaded(const AVFrame& frame) {
  const LogCapture log;
  const BesideCaptures beside(true);
  av_frame_unref(copy_.get());
  require(av_hwframe_transfer_data(copy_.get(), &frame, 0), log);
  return *copy_;
}

const AVFrame& FrameAdapter::unpacked(const AVFrame& frame) {
  const auto from = AVPixelFormat(frame.format);
  const LogCapture log;
  const AVPixelFormat to = nearest_with_layout(from);
  check_size("a frame", layout_of(to)->format, frame.width, frame.height);
  if (copy_->format != to || copy_->width != frame.width || copy_->height != frame.height) {
    av_frame_unref(copy_.get());
    copy_->format = to;
    copy_->width = frame.width;
    copy_->height = frame.height;
    require(av_frame_get_buffer(copy_.get(), 0), log);
  }
  constexpr int kExact =
      SWS_POINT | SWS_ACCURATE_RND | SWS_BITEXACT | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP;
  scaler_.reset(sws_getCachedContext(scaler_.release(), frame.width, frame.height, from,
                                     frame.width, frame.height, to, kExact, nullptr, nullptr,
                                     nullptr));
  if (!scaler_) {
    throw Failure("its pixel format, ", av_get_pix_fmt_name(from), ", cannot be read");
  }
  require(sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, copy_->data,
                    copy_->linesize),
          log);
  return *copy_;
}

}  // namespace cudagray
