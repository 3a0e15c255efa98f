#include "media/deinterlace_flatten.hpp"

#include "cpu/rows.hpp"

namespace cudagray {
namespace {

// One colour of a picture, or its luma or alpha.
template <typename Sample>
class Samples {
 public:
  Samples(InputPlane plane, const PixelFormat& format)
      : plane_(plane), swapped_(format.big_endian), shift_(format.shift) {}

  [[nodiscard]] unsigned get(int x, int y) const { return ordered(*at(x, y)) >> shift_; }
  void set(int x, int y, unsigned value) const { *at(x, y) = ordered(Sample(value << shift_)); }

 private:
  [[nodiscard]] Sample* at(int x, int y) const {
    const std::uint8_t* byte = plane_.row(y) + std::ptrdiff_t{x} * plane_.shape.pixel_size;
    return reinterpret_cast<Sample*>(const_cast<std::uint8_t*>(byte));
  }
  [[nodiscard]] Sample ordered(Sample value) const {
    return sizeof value == 2 && swapped_ ? __builtin_bswap16(value) : value;
  }

  InputPlane plane_;
  bool swapped_;
  int shift_;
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
             unsigned opaque, unsigned black, unsigned white, bool is_premultiplied) {
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (const unsigned ink = alpha.get(x, y); ink < opaque) {
        const unsigned color = samples.get(x, y);
        // A premultiplied colour lies over black already.
        const unsigned sum =
            is_premultiplied
                ? std::min<std::uint64_t>(
                      std::uint64_t{color} * opaque + std::uint64_t{white - black} * (opaque - ink),
                      std::uint64_t{white} * opaque)
                : color * ink + white * (opaque - ink);
        samples.set(x, y, (sum + opaque / 2) / opaque);
      }
    }
  }
}

template <typename Sample>
void change_in_place(const DecodedFrame& frame, const InputImage& copy, Range range) {
  const auto [format, width, height, stated_range, location] = frame.spec;
  const unsigned most = (1U << format->depth) - 1;
  for (int color = 0; color < (format->model == ColorModel::kRgb ? 3 : 1); ++color) {
    const int place = format->places[color];
    InputPlane plane = copy.planes[copy.count > 1 ? place : 0];
    plane.data += copy.count > 1 ? 0 : place * sizeof(Sample);
    const Samples<Sample> samples(plane, *format);
    if (frame.alpha) {
      flatten(samples, {*frame.alpha, *format}, width, height, most,
              range == Range::kLimited ? 16U << (format->depth - 8) : 0,
              range == Range::kLimited ? 235U << (format->depth - 8) : most,
              frame.is_premultiplied);
    }
    if (frame.is_interlaced) {
      deinterlace(samples, width, height);
    }
  }
}

}  // namespace

InputImage deinterlace_and_flatten(const DecodedFrame& frame, Range range,
                                   std::vector<std::uint8_t>& memory) {
  if ((!frame.alpha && !frame.is_interlaced) || frame.spec.format->model == ColorModel::kBayer) {
    return frame.image;
  }
  const PlaneShape shape = frame.spec.shape();
  memory.resize(frame.spec.bytes());
  InputImage copy = frame.image;
  for (int index = 0; index < copy.count; ++index) {
    const OutputPlane plane{memory.data() + index * shape.bytes(),
                            static_cast<std::ptrdiff_t>(shape.row_bytes()), shape};
    copy_rows(frame.image.planes[index], plane);
    copy.planes[index] = plane;
  }
  (frame.spec.format->depth > 8 ? change_in_place<std::uint16_t>
                                : change_in_place<std::uint8_t>)(frame, copy, range);
  return copy;
}

}  // namespace cudagray
