#include "support/frames.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <random>

namespace {

// One component's samples.
struct Component {
  Component(const Frame& frame, int index)
      : info(info_of(frame.format)),
        plane(info.plane[index]),
        row(frame.planes[plane].row),
        first(info.poffset[index]),
        step(info.pixel_stride[index]),
        shift(info.shift[index]),
        low(GST_VIDEO_FORMAT_INFO_IS_LE(&info) ? 0 : 1) {}

  unsigned get(const Frame& frame, int x, int y) const {
    const std::uint8_t* at = &frame.planes[plane].bytes[first + y * row + x * step];
    return info.bits == 8 ? *at : (at[low] + 256U * at[1 - low]) >> shift;
  }

  // Keeps the bits below the sample.
  void set(Frame& frame, int x, int y, unsigned value) const {
    std::uint8_t* at = &frame.planes[plane].bytes[first + y * row + x * step];
    if (info.bits == 8) {
      *at = value;
    } else {
      at[low] = (value << shift) + at[low] % (1U << shift);
      at[1 - low] = value << shift >> 8;
    }
  }

  const GstVideoFormatInfo& info;
  unsigned plane;
  std::ptrdiff_t row, first, step;
  unsigned shift;
  int low;
};

std::vector<Component> components_read(const Frame& frame) {
  std::vector<Component> components;
  while (components.size() < (is_rgb(frame.format) ? 3 : 1)) {
    components.emplace_back(frame, components.size());
  }
  return components;
}

std::vector<unsigned> read_bayer(const Frame& frame) {
  const std::map<char, std::uint64_t> weights = {{'r', 4899}, {'g', 9617}, {'b', 1868}};
  std::array<std::uint64_t, 4> cell{};
  std::transform(frame.format.begin(), frame.format.begin() + 4, cell.begin(),
                 [&](char color) { return weights.at(color); });
  const Component samples(frame, 0);
  const auto at = [&](int x, int y) { return cell[y % 2 * 2 + x % 2] * samples.get(frame, x, y); };
  std::vector<unsigned> values;
  for (int row = 0; row < frame.height; ++row) {
    for (int column = 0; column < frame.width; ++column) {
      const int x = std::clamp(column, 1, frame.width - 2);
      const int y = std::clamp(row, 1, frame.height - 2);
      const auto edges = at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1);
      const auto others =
          frame.format[y % 2 * 2 + x % 2] == 'g'
              ? edges
              : at(x - 1, y - 1) + at(x + 1, y - 1) + at(x - 1, y + 1) + at(x + 1, y + 1);
      values.push_back((4 * at(x, y) + edges + others + 32768) / 65536);
    }
  }
  return values;
}

std::vector<unsigned> read(const Frame& frame, const std::string& method) {
  if (is_bayer(frame.format)) {
    return read_bayer(frame);
  }
  // Red's, green's and blue's weight, the bias and the divisor.
  const std::map<std::string, std::array<std::uint64_t, 5>> methods = {
      {"bt601", {9798, 19235, 3735, 16384, 32768}},
      {"bt709", {6966, 23436, 2366, 16384, 32768}},
      {"average", {1, 1, 1, 0, 3}},
      {"videoconvert", {77, 150, 29, 0, 256}}};
  const auto [red, green, blue, bias, divisor] = methods.at(method);
  const std::vector<Component> parts = components_read(frame);
  std::vector<unsigned> values;
  for (int y = 0; y < frame.height; ++y) {
    for (int x = 0; x < frame.width; ++x) {
      const unsigned first = parts[0].get(frame, x, y);
      values.push_back(parts.size() == 1 ? first
                                         : (red * first + green * parts[1].get(frame, x, y) +
                                            blue * parts[2].get(frame, x, y) + bias) /
                                               divisor);
    }
  }
  return values;
}

long rounded(long dividend, long divisor) { return (2 * dividend + divisor) / (2 * divisor); }

// With the picture `in * out` units long, output pixel `at` covers so much of these input pixels.
std::vector<std::pair<long, long>> overlaps(long at, long in, long out, bool nearest) {
  if (nearest) {
    return {{at * in / out, in}};
  }
  std::vector<std::pair<long, long>> parts;
  for (long pixel = at * in / out; pixel * out < (at + 1) * in; ++pixel) {
    parts.emplace_back(pixel,
                       std::min((pixel + 1) * out, (at + 1) * in) - std::max(pixel * out, at * in));
  }
  return parts;
}

std::vector<unsigned> scaled(const std::vector<unsigned>& gray, const Frame& in, const Frame& out,
                             bool nearest) {
  const long area = long{in.width} * in.height;
  const bool halved = in.width == 2 * out.width && in.height == 2 * out.height;
  std::vector<std::vector<std::pair<long, long>>> columns(out.width);
  for (int x = 0; x < out.width; ++x) {
    columns[x] = overlaps(x, in.width, out.width, nearest);
  }
  std::vector<unsigned> means;
  for (int y = 0; y < out.height; ++y) {
    const auto rows = overlaps(y, in.height, out.height, nearest);
    for (int x = 0; x < out.width; ++x) {
      long sum = 0;
      for (const auto& [row, tall] : rows) {
        for (const auto& [column, wide] : columns[x]) {
          sum += tall * wide * gray[row * in.width + column];
        }
      }
      const long up = rounded(sum, area);
      means.push_back(2 * (sum % area) == area && !halved ? up - up % 2 : up);
    }
  }
  return means;
}

}  // namespace

bool is_bayer(const std::string& format) {
  return std::ranges::is_permutation(format.substr(0, 4), std::string("rggb"));
}

bool is_rgb(const std::string& format) { return GST_VIDEO_FORMAT_INFO_IS_RGB(&info_of(format)); }

int depth_of(const std::string& format) {
  return is_bayer(format) && format.size() > 4 ? std::stoi(format.substr(4))
                                               : int(info_of(format).depth[0]);
}

const GstVideoFormatInfo& info_of(const std::string& format) {
  const char* raw = !is_bayer(format) ? format.c_str() : format.size() > 4 ? "GRAY16_LE" : "GRAY8";
  return *gst_video_format_get_info(gst_video_format_from_string(raw));
}

Frame::Frame(std::string name, int columns, int rows)
    : format(std::move(name)), width(columns), height(rows) {
  const GstVideoFormatInfo& info = info_of(format);
  for (guint plane = 0; plane < info.n_planes; ++plane) {
    const auto first = std::ranges::find(info.plane, plane) - info.plane;
    const int lines = GST_VIDEO_SUB_SCALE(info.h_sub[first], height);
    const long row = long{GST_VIDEO_SUB_SCALE(info.w_sub[first], width)} * info.pixel_stride[first];
    planes.push_back({lines, row, Bytes(row * lines)});
  }
}

Bytes Frame::tight() const {
  Bytes bytes;
  for (const Plane& plane : planes) {
    bytes.insert(bytes.end(), plane.bytes.begin(), plane.bytes.end());
  }
  return bytes;
}

Frame random_frame(const std::string& format, int width, int height, unsigned seed, int bits) {
  Frame frame(format, width, height);
  std::mt19937_64 random(seed * 1000003UL + width * 1009UL + height);
  for (Frame::Plane& plane : frame.planes) {
    for (std::size_t i = 0; i < plane.bytes.size(); i += 8) {
      const std::uint64_t noise = random();
      std::memcpy(&plane.bytes[i], &noise, std::min<std::size_t>(8, plane.bytes.size() - i));
    }
  }
  const unsigned limit = 1U << (bits != 0 ? bits : depth_of(format));
  for (const Component& part : components_read(frame)) {
    for (int y = 0; part.info.bits > 8 && limit < 65536 && y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const unsigned value = part.get(frame, x, y);
        part.set(frame, x, y, value % 61 == 0 ? value : value % limit);
      }
    }
  }
  return frame;
}

Frame ramp_frame(const std::string& format) {
  constexpr int kWidth = 259;  // So that a value is at odd and even places in turn.
  const GstVideoFormatInfo& info = info_of(format);
  const int count = info.bits == 8 ? 256 : 65536 >> info.shift[0];
  Frame frame = random_frame(format, kWidth, count / kWidth + 2);
  for (const Component& part : components_read(frame)) {
    for (int i = 0; i < kWidth * frame.height; ++i) {
      part.set(frame, i % kWidth, i / kWidth, i % count);
    }
  }
  return frame;
}

Frame part_of(const Frame& frame, int x, int y, int width, int height) {
  Frame part(frame.format, width, height);
  for (int site = 0; is_bayer(frame.format) && site < 4; ++site) {
    part.format[site] = frame.format[(site / 2 + y) % 2 * 2 + (site + x) % 2];
  }
  for (int index = 0; index < frame.planes_read(); ++index) {
    const Frame::Plane& from = frame.planes[index];
    Frame::Plane& to = part.planes[index];
    for (int row = 0; row < height; ++row) {
      std::copy_n(&from.bytes[(y + row) * from.row + x * (to.row / width)], to.row,
                  &to.bytes[row * to.row]);
    }
  }
  return part;
}

Frame reference_frame(const Frame& in, const Recipe& recipe) {
  const bool from_a_sensor = in.format.starts_with("GRAY") || is_bayer(in.format);
  const int depth = recipe.significant_bits != 0 && from_a_sensor && depth_of(in.format) == 16
                        ? recipe.significant_bits
                        : depth_of(in.format);
  const long black = recipe.range == "full" ? 0 : (16L << depth) / 256;
  const long white = recipe.range == "full" ? (1L << depth) - 1 : (235L << depth) / 256;
  const long top = recipe.output.format == "GRAY16_LE" ? 65535 : 255;
  const bool limited = recipe.output.range == "limited";

  Frame out(recipe.output.format, recipe.width != 0 ? recipe.width : in.width,
            recipe.height != 0 ? recipe.height : in.height);
  for (Frame::Plane& plane : out.planes) {
    std::ranges::fill(plane.bytes, 128);
  }
  std::vector<unsigned> grays = read(in, recipe.method);
  for (unsigned& value : grays) {
    value = rounded((std::clamp<long>(value, black, white) - black) * top, white - black);
  }
  if (recipe.width != 0) {
    grays = scaled(grays, in, out, recipe.scale_method == "nearest");
  }
  auto next = out.planes[0].bytes.begin();
  for (const long gray : grays) {
    *next++ = limited ? 16 + rounded(gray * 219, 255) : gray % 256;
    if (top > 255) {
      *next++ = gray / 256;
    }
  }
  return out;
}

std::string describe(const Frame& in, const Recipe& recipe) {
  return std::to_string(in.width) + "x" + std::to_string(in.height) + " " + recipe.range + " " +
         in.format + ", " + recipe.method +
         ", significant-bits=" + std::to_string(recipe.significant_bits) + ", to " +
         recipe.output.format + " at " + std::to_string(recipe.width) + "x" +
         std::to_string(recipe.height) + ", " + recipe.scale_method;
}
