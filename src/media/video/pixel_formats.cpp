#include "media/video/pixel_formats.hpp"

#include <map>

#include "core/formats.hpp"

namespace cudagray {
namespace {

bool has(const AVPixFmtDescriptor& format, std::uint64_t flags) {
  return (format.flags & flags) != 0;
}

// As in bayer_rggb16le.
std::optional<Layout> bayer_layout(std::string_view name) {
  name.remove_prefix(name.find('_') + 1);
  const PixelFormat* format = find_format(name.ends_with('8') ? name.substr(0, 4) : name);
  return format != nullptr ? std::optional(Layout{*format}) : std::nullopt;
}

std::optional<Layout> describe(const AVPixFmtDescriptor& from) {
  if (has(from, AV_PIX_FMT_FLAG_BAYER)) {
    return bayer_layout(from.name);
  }
  const AVComponentDescriptor& first = from.comp[0];
  if (has(from, AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM | AV_PIX_FMT_FLAG_HWACCEL |
                    AV_PIX_FMT_FLAG_FLOAT) ||
      first.depth < 8 || first.depth + first.shift > 16) {
    return std::nullopt;
  }
  const bool is_rgb = has(from, AV_PIX_FMT_FLAG_RGB);
  const bool is_planar_rgb = is_rgb && has(from, AV_PIX_FMT_FLAG_PLANAR);
  PixelFormat format{.name = from.name,
                     .model = is_rgb                   ? ColorModel::kRgb
                              : from.nb_components < 3 ? ColorModel::kGray
                                                       : ColorModel::kYuv,
                     .pixel_size = first.step,
                     .depth = first.depth,
                     .shift = first.shift,
                     .planes = is_planar_rgb ? 3 : 1,
                     .big_endian = has(from, AV_PIX_FMT_FLAG_BE)};
  for (int color = 0; color < (is_rgb ? 3 : 1); ++color) {
    const AVComponentDescriptor& component = from.comp[color];
    format.places[color] =
        is_planar_rgb ? component.plane : component.offset / table::sample_size(first.depth);
  }
  if (!has_reader(format)) {
    return std::nullopt;
  }
  return Layout{format,
                has(from, AV_PIX_FMT_FLAG_ALPHA) ? &from.comp[from.nb_components - 1] : nullptr};
}

}  // namespace

const Layout* layout_of(AVPixelFormat format) {
  static const auto layouts = [] {
    std::map<AVPixelFormat, Layout> all;
    for (const AVPixFmtDescriptor* from = nullptr;
         (from = av_pix_fmt_desc_next(from)) != nullptr;) {
      if (const std::optional<Layout> layout = describe(*from)) {
        all.emplace(av_pix_fmt_desc_get_id(from), *layout);
      }
    }
    return all;
  }();
  const auto found = layouts.find(format);
  return found != layouts.end() ? &found->second : nullptr;
}

// Between RGB and YUV, libswscale would weigh the colours by its own rules.
AVPixelFormat nearest_with_layout(AVPixelFormat format) {
  static constexpr AVPixelFormat kRgb[] = {
      AV_PIX_FMT_RGB24,     AV_PIX_FMT_RGBA,      AV_PIX_FMT_GBRP9LE,  AV_PIX_FMT_GBRP10LE,
      AV_PIX_FMT_GBRP12LE,  AV_PIX_FMT_GBRP14LE,  AV_PIX_FMT_GBRP16LE, AV_PIX_FMT_GBRAP10LE,
      AV_PIX_FMT_GBRAP12LE, AV_PIX_FMT_GBRAP16LE, AV_PIX_FMT_NONE};
  static constexpr AVPixelFormat kYuv[] = {AV_PIX_FMT_YUV444P,     AV_PIX_FMT_YUVA444P,
                                           AV_PIX_FMT_YUV444P10LE, AV_PIX_FMT_YUV444P12LE,
                                           AV_PIX_FMT_YUV444P16LE, AV_PIX_FMT_YUVA444P16LE,
                                           AV_PIX_FMT_NONE};
  static constexpr AVPixelFormat kGray[] = {AV_PIX_FMT_GRAY8, AV_PIX_FMT_GRAY16LE,
                                            AV_PIX_FMT_RGBA64LE, AV_PIX_FMT_NONE};
  const AVPixFmtDescriptor& from = *av_pix_fmt_desc_get(format);
  const bool is_rgb = has(from, AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL) ||
                      std::string_view(from.name).starts_with("xyz");
  return avcodec_find_best_pix_fmt_of_list(is_rgb            ? kRgb
                                           : is_mono(format) ? kGray
                                                             : kYuv,
                                           format, has(from, AV_PIX_FMT_FLAG_ALPHA), nullptr);
}

// Deep samples lie in the top bits, also where FFmpeg calls the frame P016 or YUV444P16.
const Layout& nvdec_layout_of(const AVFrame& frame, AVPixelFormat coded) {
  static const Layout layouts[] = {
      {*find_format("NV12")}, {*find_format("P010_10LE")}, {*find_format("P012_LE")}};
  const auto& frames = *reinterpret_cast<const AVHWFramesContext*>(frame.hw_frames_ctx->data);
  const int held = av_pix_fmt_desc_get(frames.sw_format)->comp[0].depth;
  const int depth = held < 16 ? held : av_pix_fmt_desc_get(coded)->comp[0].depth;
  return layouts[depth == 8 ? 0 : depth == 10 ? 1 : 2];
}

bool is_mono(AVPixelFormat format) {
  const AVPixFmtDescriptor& from = *av_pix_fmt_desc_get(format);
  return from.nb_components < 3 && !has(from, AV_PIX_FMT_FLAG_PAL);
}

}  // namespace cudagray
