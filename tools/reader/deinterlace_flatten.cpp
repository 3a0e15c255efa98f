#include "reader/deinterlace_flatten.hpp"

#include <algorithm>
#include <bit>

#include "caps/frame_format.hpp"
#include "util/refs.hpp"

namespace cudagray {
namespace {

// One component of a mapped frame.
template <typename Sample>
class Samples {
 public:
  Samples(const GstVideoFrame& frame, int component)
      : first_(GST_VIDEO_FRAME_COMP_DATA(&frame, component)),
        stride_(GST_VIDEO_FRAME_COMP_STRIDE(&frame, component)),
        step_(GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, component)),
        swapped_(sizeof(Sample) == 2 && GST_VIDEO_FORMAT_INFO_IS_LE(frame.info.finfo) !=
                                            (std::endian::native == std::endian::little)) {}

  [[nodiscard]] unsigned get(int x, int y) const { return ordered(*at(x, y)); }
  void set(int x, int y, unsigned value) const { *at(x, y) = ordered(Sample(value)); }

 private:
  Sample* at(int x, int y) const {
    return reinterpret_cast<Sample*>(first_ + y * stride_ + x * step_);
  }
  Sample ordered(Sample value) const { return swapped_ ? GUINT16_SWAP_LE_BE(value) : value; }

  guint8* first_;
  std::ptrdiff_t stride_;
  std::ptrdiff_t step_;
  bool swapped_;
};

// The top field stays. A sample of the other becomes the median of itself and those above and below
// it, which removes combing and leaves most of a still picture as it is.
template <typename Sample>
void deinterlace(const Samples<Sample> samples, int width, int height) {
  for (int y = 1; y < height; y += 2) {
    const int below = y + 1 < height ? y + 1 : y - 1;
    for (int x = 0; x < width; ++x) {
      const unsigned one = samples.get(x, y - 1);
      const unsigned other = samples.get(x, below);
      samples.set(x, y, std::clamp(samples.get(x, y), std::min(one, other), std::max(one, other)));
    }
  }
}

template <typename Sample>
void flatten(const Samples<Sample> samples, const Samples<Sample> alpha, int width, int height,
             unsigned opaque, unsigned white) {
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (const unsigned ink = alpha.get(x, y); ink < opaque) {
        samples.set(x, y, (samples.get(x, y) * ink + white * (opaque - ink) + opaque / 2) / opaque);
      }
    }
  }
}

// Chroma is left alone, as nothing reads it.
template <typename Sample>
void deinterlace_and_flatten(const GstVideoFrame& frame, bool interlaced, bool limited) {
  const GstVideoInfo& info = frame.info;
  const int bits = GST_VIDEO_INFO_COMP_DEPTH(&info, 0);
  const unsigned most = (1U << bits) - 1;
  for (int component = 0; component < (GST_VIDEO_INFO_IS_RGB(&info) ? 3 : 1); ++component) {
    const Samples<Sample> samples(frame, component);
    if (GST_VIDEO_INFO_HAS_ALPHA(&info)) {
      flatten(samples, {frame, GST_VIDEO_COMP_A}, info.width, info.height, most,
              limited ? 235U << (bits - 8) : most);
    }
    if (interlaced) {
      deinterlace(samples, info.width, info.height);
    }
  }
}

GstPadProbeReturn on_frame(GstPad* pad, GstPadProbeInfo* probe, gpointer) {
  const Ref<GstCaps> caps(gst_pad_get_current_caps(pad));
  GstVideoInfo info;
  if (!caps || !gst_video_info_from_caps(&info, caps.get())) {
    return GST_PAD_PROBE_OK;
  }
  GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(probe);
  const bool interlaced = info.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED ||
                          (info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED &&
                           GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED));
  if (!interlaced && !GST_VIDEO_INFO_HAS_ALPHA(&info)) {
    return GST_PAD_PROBE_OK;
  }
  probe->data = buffer = gst_buffer_make_writable(buffer);
  GstVideoFrame frame;
  // cudatogray refuses a frame that cannot be mapped, and says why.
  if (gst_video_frame_map(&frame, &info, buffer,
                          GstMapFlags(int{GST_MAP_READWRITE} | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))) {
    gint asked = 0;
    g_object_get(GST_PAD_PARENT(pad), "input-range", &asked, nullptr);
    const bool limited =
        resolve_range(InputRange(asked), stated_range(info.colorimetry),
                      GST_VIDEO_INFO_IS_YUV(&info) ? ColorModel::kYuv : ColorModel::kRgb) ==
        Range::kLimited;
    (GST_VIDEO_INFO_COMP_DEPTH(&info, 0) > 8
         ? deinterlace_and_flatten<guint16>
         : deinterlace_and_flatten<guint8>)(frame, interlaced, limited);
    gst_video_frame_unmap(&frame);
  }
  return GST_PAD_PROBE_OK;
}

}  // namespace

void deinterlace_and_flatten_at(GstPad* pad) {
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_frame, nullptr, nullptr);
}

}  // namespace cudagray
