#include "native/array_layout.hpp"

#include <cstdlib>

#include "caps/frame_format.hpp"
#include "util/format_error.hpp"

namespace cudagray {
namespace {

// How an array holds a format's samples.
struct Arrangement {
  enum Kind { kMono, kLumaAboveChroma, kPacked, kPlanar } kind;
  int channels = 1;

  [[nodiscard]] std::size_t axes() const { return channels > 1 ? 3 : 2; }
  [[nodiscard]] std::string text() const {
    return kind == kPacked   ? text_of("H, W, ", channels)
           : kind == kPlanar ? text_of(channels, ", H, W")
           : kind == kMono   ? "H, W"
                             : "H * 3 / 2, W";
  }
};

Arrangement arrangement_of(const PixelFormat& format) {
  const std::string_view name = format.name;
  const int samples = format.pixel_size / table::sample_size(format.depth);
  if (format.planes > 1) {
    return {Arrangement::kPlanar, name.starts_with("GBRA") ? 4 : 3};
  }
  if (samples > 1) {
    return {Arrangement::kPacked, samples};
  }
  if (format.model != ColorModel::kYuv) {
    return {Arrangement::kMono};
  }
  for (const char* prefix : {"NV12", "NV21", "I420", "YV12", "P01"}) {
    if (name.starts_with(prefix)) {
      return {Arrangement::kLumaAboveChroma};
    }
  }
  throw WrongValue(text_of(name, " has no agreed shape as an array: give its luma plane as GRAY8 ",
                           "or GRAY16_LE, with its input_range"));
}

// Names such as RGB and rggb state no depth, so the array's type does.
PixelFormat format_at_depth(const PixelFormat& named, int sample_size) {
  PixelFormat format = named;
  const bool any_depth = named.model == ColorModel::kRgb || named.model == ColorModel::kBayer;
  if (any_depth && named.depth == 8 && sample_size == 2) {
    format.depth = 16;
    format.pixel_size *= 2;
  } else if (table::sample_size(named.depth) != sample_size) {
    throw WrongType(text_of(named.name, " needs an array of uint", sample_size == 1 ? 16 : 8,
                            ", not of uint", 8 * sample_size));
  }
  return format;
}

struct ArrayAxis {
  std::int64_t length = 1;
  std::ptrdiff_t stride = 0;  // In bytes.

  // Along a single element, any stride is as good as another.
  [[nodiscard]] bool steps_by(std::ptrdiff_t bytes) const { return length == 1 || stride == bytes; }
};

// One that the array lacks has a single element.
ArrayAxis axis_from_end(const Array& array, std::size_t place) {
  if (place > array.shape.size()) {
    return {};
  }
  const std::size_t index = array.shape.size() - place;
  return {array.shape[index], array.strides[index] * array.sample_size};
}

void check_shape(const Array& array, const PixelFormat& format, Arrangement arrangement) {
  const std::size_t axes = array.shape.size();
  const auto length = [&](int place) { return axis_from_end(array, place).length; };
  const char* hint = "";
  bool fits = axes == arrangement.axes() || axes == arrangement.axes() + 1;
  if (arrangement.channels > 1) {
    fits = fits && length(arrangement.kind == Arrangement::kPacked ? 1 : 3) == arrangement.channels;
  } else if (axes == 3 && length(1) <= 4) {
    fits = false;
    hint = ", whose last axis looks like channels";
  } else if (fits && arrangement.kind == Arrangement::kLumaAboveChroma) {
    fits = length(2) % 3 == 0 && length(1) % 2 == 0;
    hint = "; H and W must be even";
  }
  if (!fits) {
    throw WrongValue(text_of(format.name, " needs the shape (", arrangement.text(), ") or (N, ",
                             arrangement.text(), "), not ", shape_text(array.shape), hint));
  }
}

PlaneShape checked_size(const PixelFormat& format, std::int64_t width, std::int64_t height) {
  const int least = format.model == ColorModel::kBayer ? 3 : 1;
  if (std::min(width, height) < least || std::max(width, height) > kLongestSide ||
      1UL * width * height * format.pixel_size * format.planes > kMostFrameBytes) {
    throw WrongValue(text_of("an image of ", format.name, " needs from ", least, " to ",
                             kLongestSide, " pixels a side and at most 2 GiB, not ", width, "x",
                             height));
  }
  return {static_cast<int>(width), static_cast<int>(height), format.pixel_size};
}

// Views permute and reverse the axes of RGB, which then is another of the table's kinds.
void follow_color_strides(Batch& batch, ArrayAxis channel, ArrayAxis across, int sample_size) {
  PixelFormat& format = batch.format;
  OutputPlane& plane = batch.first.planes[0];
  const bool is_planar = across.steps_by(sample_size);
  const auto samples = static_cast<int>(channel.length);
  format.planes = batch.first.count = is_planar ? 3 : 1;
  format.pixel_size = plane.shape.pixel_size = is_planar ? sample_size : samples * sample_size;
  if (is_planar) {
    const OutputPlane first = plane;
    for (int color = 0; color < 3; ++color) {
      batch.first.planes[color] = first;
      batch.first.planes[color].data += format.places[color] * channel.stride;
      format.places[color] = color;
    }
  } else if (channel.stride < 0) {
    plane.data += (samples - 1) * channel.stride;
    std::ranges::for_each(format.places, [&](int& place) { place = samples - 1 - place; });
  }
  batch.is_direct = is_planar || (std::abs(channel.stride) == sample_size &&
                                  across.steps_by(format.pixel_size) && has_reader(format));
}

Batch batch_of(const Array& array, const PixelFormat& format, Arrangement arrangement) {
  const bool is_packed = arrangement.kind == Arrangement::kPacked;
  const ArrayAxis channel =
      arrangement.channels > 1 ? axis_from_end(array, is_packed ? 1 : 3) : ArrayAxis{};
  const ArrayAxis across = axis_from_end(array, is_packed ? 2 : 1);
  const ArrayAxis down = axis_from_end(array, is_packed ? 3 : 2);
  const ArrayAxis images = axis_from_end(array, arrangement.axes() + 1);
  const bool has_chroma = arrangement.kind == Arrangement::kLumaAboveChroma;
  const PlaneShape shape =
      checked_size(format, across.length, has_chroma ? down.length / 3 * 2 : down.length);
  Batch batch{
      .format = format,
      .first = {{{array.data, down.stride, shape}}},
      .count = images.length,
      .stride = images.stride,
      .has_batch_axis = array.shape.size() > arrangement.axes(),
      .is_direct = across.steps_by(format.pixel_size) && channel.steps_by(array.sample_size),
      .has_packed_colors = is_packed && format.model == ColorModel::kRgb};
  if (format.model == ColorModel::kRgb) {
    follow_color_strides(batch, channel, across, array.sample_size);
  }
  return batch;
}

std::pair<const std::uint8_t*, const std::uint8_t*> bounds_of(const Array& array) {
  std::pair bounds(array.data, array.data + array.sample_size);
  for (std::size_t place = 1; place <= array.shape.size(); ++place) {
    const ArrayAxis axis = axis_from_end(array, place);
    if (axis.length == 0) {
      return {};
    }
    (axis.stride < 0 ? bounds.first : bounds.second) += (axis.length - 1) * axis.stride;
  }
  return bounds;
}

}  // namespace

OutputImage Batch::image(std::int64_t index) const {
  OutputImage image = first;
  for (int plane = 0; plane < image.count; ++plane) {
    image.planes[plane].data += index * stride;
  }
  return image;
}

Batch input_batch(const Array& array, std::string_view name, bool as_planes) {
  const Format* named = find_format(name);
  if (named == nullptr) {
    throw WrongValue(text_of("format must be one of the element's, such as RGB, BGR, BGRA, RGBP, ",
                             "GRAY8, GRAY16_LE, rggb, NV12, I420 or YUY2, not '", name, "'"));
  }
  Arrangement arrangement = arrangement_of(*named);
  arrangement.kind = as_planes ? Arrangement::kPlanar : arrangement.kind;
  check_shape(array, *named, arrangement);
  return batch_of(array, format_at_depth(*named, array.sample_size), arrangement);
}

Batch output_batch(const Array& array) {
  static constexpr const Format& kGray16 = *find_format("GRAY16_LE");
  Batch batch = batch_of(array, array.sample_size == 1 ? kGray8 : kGray16, {Arrangement::kMono});
  const OutputPlane& plane = batch.first.planes[0];
  const auto row_bytes = static_cast<std::ptrdiff_t>(plane.shape.row_bytes());
  // Rows or images that share bytes are left to the array's library, which may refuse them.
  const std::ptrdiff_t above_last_row = std::abs(plane.stride) * (plane.shape.height - 1);
  batch.is_direct = batch.is_direct &&
                    (plane.shape.height == 1 || std::abs(plane.stride) >= row_bytes) &&
                    (batch.count <= 1 || std::abs(batch.stride) >= above_last_row + row_bytes);
  return batch;
}

bool may_overlap(const Array& one, const Array& other) {
  const auto [one_begin, one_end] = bounds_of(one);
  const auto [other_begin, other_end] = bounds_of(other);
  return std::less()(one_begin, other_end) && std::less()(other_begin, one_end);
}

std::string shape_text(std::span<const std::int64_t> shape) {
  std::string text;
  for (const std::int64_t length : shape) {
    text += text_of(text.empty() ? "" : ", ", length);
  }
  return text_of("(", text, shape.size() == 1 ? ",)" : ")");
}

}  // namespace cudagray
