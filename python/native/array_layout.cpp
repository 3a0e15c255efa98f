#include "native/array_layout.hpp"

#include <cstdlib>
#include <functional>
#include <tuple>

#include "core/formats.hpp"
#include "core/views.hpp"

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

// Mono may have an axis for its one channel.
Array without_channel_axis(Array array, Arrangement arrangement) {
  if (arrangement.channels == 1 && array.shape.size() > 2 && array.shape.back() == 1) {
    array.shape = array.shape.first(array.shape.size() - 1);
  }
  return array;
}

void check_shape(const Array& given, const PixelFormat& format, Arrangement arrangement) {
  const Array array = without_channel_axis(given, arrangement);
  const std::size_t axes = array.shape.size();
  const auto length = [&](int place) { return axis_from_end(array, place).length; };
  const char* hint = "";
  bool fits = axes >= arrangement.axes();
  if (arrangement.channels > 1) {
    fits = fits && length(arrangement.kind == Arrangement::kPacked ? 1 : 3) == arrangement.channels;
  } else if (axes > 2 && axes == given.shape.size() && length(1) <= 4) {
    fits = false;
    hint = ", whose last axis looks like channels";
  } else if (fits && arrangement.kind == Arrangement::kLumaAboveChroma) {
    fits = length(2) % 3 == 0 && length(1) % 2 == 0;
    hint = "; H and W must be even";
  }
  if (!fits) {
    throw WrongValue(text_of(format.name, " needs the shape (", arrangement.text(), ") or (..., ",
                             arrangement.text(), "), not ", shape_text(given.shape), hint));
  }
}

// All that come before the image's own, as one. It has no stride if no single one reaches them all.
std::pair<std::int64_t, std::optional<std::ptrdiff_t>> leading_axes(const Array& array,
                                                                    std::size_t own) {
  ArrayAxis all;
  bool is_even = true;
  for (std::size_t place = own + 1; place <= array.shape.size(); ++place) {
    const ArrayAxis axis = axis_from_end(array, place);
    is_even = is_even && (all.length == 1 || axis.steps_by(all.length * all.stride));
    all = {all.length * axis.length, all.length == 1 ? axis.stride : all.stride};
  }
  return {all.length, is_even || all.length == 0 ? std::optional(all.stride) : std::nullopt};
}

// Views permute and reverse the axes of RGB, which then is another of the table's formats. Returns
// whether its pixels follow each other.
bool follow_color_strides(PixelFormat& format, OutputImage& image, ArrayAxis channel,
                          ArrayAxis across, int sample_size) {
  OutputPlane& plane = image.planes[0];
  const bool is_planar = across.steps_by(sample_size);
  const auto samples = static_cast<int>(channel.length);
  format.planes = image.count = is_planar ? 3 : 1;
  format.pixel_size = plane.shape.pixel_size = is_planar ? sample_size : samples * sample_size;
  if (is_planar) {
    const OutputPlane first = plane;
    constexpr std::array kGbr = find_format("GBR")->places;  // It has a name at every depth.
    const std::array places = std::exchange(format.places, kGbr);
    for (int color = 0; color < 3; ++color) {
      OutputPlane& own = image.planes[format.places[color]] = first;
      own.data += places[color] * channel.stride;
    }
  } else if (channel.stride < 0) {
    plane.data += (samples - 1) * channel.stride;
    std::ranges::for_each(format.places, [&](int& place) { place = samples - 1 - place; });
  }
  return is_planar ||
         (std::abs(channel.stride) == sample_size && across.steps_by(format.pixel_size));
}

// The first of the table's formats whose samples lie like this.
const PixelFormat* name_for(const PixelFormat& format) {
  if (format.is_float) {
    return &gray_format_named(format.name);
  }
  const auto layout = [](const PixelFormat& of) {
    return std::tie(of.model, of.pixel_size, of.places, of.depth, of.shift, of.planes,
                    of.big_endian);
  };
  const auto* found = std::ranges::find(kFormats, layout(format), layout);
  return found != std::end(kFormats) ? found : nullptr;
}

const PixelFormat& gray_format_of(const Array& array) {
  return array.is_float ? (array.sample_size == 2 ? kFloat16 : kFloat32)
                        : (array.sample_size == 1 ? kGray8 : kGray16);
}

Batch batch_of(const char* name, const Array& array, PixelFormat format, Arrangement arrangement) {
  const bool is_packed = arrangement.kind == Arrangement::kPacked;
  const ArrayAxis channel =
      arrangement.channels > 1 ? axis_from_end(array, is_packed ? 1 : 3) : ArrayAxis{};
  const ArrayAxis across = axis_from_end(array, is_packed ? 2 : 1);
  const ArrayAxis down = axis_from_end(array, is_packed ? 3 : 2);
  const auto [count, stride] = leading_axes(array, arrangement.axes());
  const bool has_chroma = arrangement.kind == Arrangement::kLumaAboveChroma;
  const std::int64_t height = has_chroma ? down.length / 3 * 2 : down.length;
  check_size(name, format, across.length, height);
  OutputImage first{
      {{array.data,
        down.stride,
        {static_cast<int>(across.length), static_cast<int>(height), format.pixel_size}}}};
  const bool is_rgb = format.model == ColorModel::kRgb;
  const bool has_pixels =
      is_rgb ? follow_color_strides(format, first, channel, across, array.sample_size)
             : across.steps_by(format.pixel_size) && channel.steps_by(array.sample_size);
  const bool has_rows = height == 1 || has_room_for_rows(first.planes[0]);
  return {.format = has_pixels && has_rows && stride ? name_for(format) : nullptr,
          .first = first,
          .location = array.location,
          .count = count,
          .stride = stride.value_or(0),
          .leading = array.shape.first(array.shape.size() - arrangement.axes()),
          .has_packed_colors = is_packed && is_rgb};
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

OutputView Batch::view(std::int64_t index, std::int64_t images) const {
  const OutputPlane& plane = first.planes[0];
  OutputView view(format->name, plane.shape.width, plane.shape.height * images, nullptr,
                  plane.stride, location);
  std::ranges::transform(first, view.planes.begin(),
                         [&](OutputPlane each) { return each.data + index * stride; });
  return view;
}

Batch input_batch(const Array& array, std::string_view name, bool as_planes) {
  const PixelFormat& named = format_named(name);
  Arrangement arrangement = arrangement_of(named);
  arrangement.kind = as_planes ? Arrangement::kPlanar : arrangement.kind;
  check_shape(array, named, arrangement);
  return batch_of("an image", without_channel_axis(array, arrangement),
                  format_at_depth(named, array.sample_size), arrangement);
}

Batch output_batch(const Array& array) {
  Batch batch = batch_of("out", array, gray_format_of(array), {Arrangement::kMono});
  const OutputPlane& plane = batch.first.planes[0];
  const auto row_bytes = static_cast<std::ptrdiff_t>(plane.shape.row_bytes());
  // Rows or images that share bytes are left to the array's library, which may refuse them.
  const std::ptrdiff_t above_last_row = std::abs(plane.stride) * (plane.shape.height - 1);
  if (batch.count > 1 && std::abs(batch.stride) < above_last_row + row_bytes) {
    batch.format = nullptr;
  }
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
