#include "support/frames.hpp"

#include <algorithm>
#include <cmath>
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

struct Gray {
  int width;
  int height;
  std::vector<unsigned> values;

  [[nodiscard]] unsigned at(long x, long y) const { return values[y * width + x]; }
};

Gray gray_of(int width, int height, const auto& value_at) {
  Gray gray{width, height, {}};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      gray.values.push_back(value_at(x, y));
    }
  }
  return gray;
}

// What lies outside the picture has the border's value.
Gray cropped(const Gray& gray, std::array<int, 4> crop, unsigned border) {
  return gray_of(crop[2], crop[3], [&](long x, long y) {
    x += crop[0];
    y += crop[1];
    return x >= 0 && x < gray.width && y >= 0 && y < gray.height ? gray.at(x, y) : border;
  });
}

// The input pixels that make output pixel `at`, and their weights. For `area`, the picture is
// `in * out` units long.
std::vector<std::pair<long, long>> weights(long at, long in, long out, const std::string& method,
                                           long one) {
  if (method == "nearest") {
    return {{at * in / out, in}};
  }
  if (method == "bilinear") {
    const double place = 1 / (double(out) / double(in)) * (double(at) + 0.5) - 0.5;
    const auto first = long(std::floor(place));
    if (first < 0 || first >= in - 1) {
      return {{first < 0 ? 0 : in - 1, one}};
    }
    const long second = std::lrint((place - double(first)) * double(one));
    return {{first, one - second}, {first + 1, second}};
  }
  std::vector<std::pair<long, long>> parts;
  for (long pixel = at * in / out; pixel * out < (at + 1) * in; ++pixel) {
    parts.emplace_back(pixel,
                       std::min((pixel + 1) * out, (at + 1) * in) - std::max(pixel * out, at * in));
  }
  return parts;
}

Gray scaled(const Gray& in, int width, int height, const std::string& method, long one) {
  if (in.width == width && in.height == height) {
    return in;
  }
  const long area = method == "bilinear" ? one * one : long{in.width} * in.height;
  const bool ties_go_up =
      method == "bilinear" || (in.width == 2 * width && in.height == 2 * height);
  std::vector<std::vector<std::pair<long, long>>> columns(width);
  for (int x = 0; x < width; ++x) {
    columns[x] = weights(x, in.width, width, method, one);
  }
  std::vector<std::pair<long, long>> rows;
  return gray_of(width, height, [&](int x, int y) {
    if (x == 0) {
      rows = weights(y, in.height, height, method, one);
    }
    long sum = 0;
    for (const auto& [row, tall] : rows) {
      for (const auto& [column, wide] : columns[x]) {
        sum += tall * wide * in.at(column, row);
      }
    }
    const long up = rounded(sum, area);
    return 2 * (sum % area) == area && !ties_go_up ? up - up % 2 : up;
  });
}

// From the crop to the borders, one step after another.
Gray reshaped(Gray gray, const Recipe& recipe, long top) {
  const unsigned border = recipe.border.value_or(0) * top / 255;
  if (recipe.crop) {
    gray = cropped(gray, *recipe.crop, border);
  }
  const bool swaps = recipe.quarters % 2 != 0;
  const long wide = swaps ? gray.height : gray.width;
  const long high = swaps ? gray.width : gray.height;
  const int room_width = recipe.width != 0 ? recipe.width : int(wide);
  const int room_height = recipe.height != 0 ? recipe.height : int(high);
  int width = room_width;
  int height = room_height;
  if (recipe.border && wide * height > high * width) {
    height = int(std::max(rounded(width * high, wide), 1L));
  } else if (recipe.border) {
    width = int(std::max(rounded(height * wide, high), 1L));
  }
  gray = scaled(gray, swaps ? height : width, swaps ? width : height, recipe.scale_method, top + 1);
  for (int quarter = 0; quarter < recipe.quarters; ++quarter) {  // The top left goes top right.
    gray = gray_of(gray.height, gray.width,
                   [&](int x, int y) { return gray.at(y, gray.height - 1 - x); });
  }
  if (recipe.mirror) {
    gray = gray_of(width, height, [&](int x, int y) { return gray.at(width - 1 - x, y); });
  }
  return recipe.border ? cropped(gray,
                                 {(width - room_width) / 2, (height - room_height) / 2, room_width,
                                  room_height},
                                 border)
                       : gray;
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

  std::vector<unsigned> grays = read(in, recipe.method);
  for (unsigned& value : grays) {
    value = rounded((std::clamp<long>(value, black, white) - black) * top, white - black);
  }
  const Gray result = reshaped({in.width, in.height, std::move(grays)}, recipe, top);
  Frame out(recipe.output.format, result.width, result.height);
  for (Frame::Plane& plane : out.planes) {
    std::ranges::fill(plane.bytes, 128);
  }
  auto next = out.planes[0].bytes.begin();
  for (const long gray : result.values) {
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
         std::to_string(recipe.height) + ", " + recipe.scale_method + ", crop=" + crop_of(recipe) +
         ", " + direction_of(recipe) + (recipe.border ? ", with borders" : "");
}

std::string crop_of(const Recipe& recipe) {
  std::string text = "<";
  for (int place = 0; recipe.crop && place < 4; ++place) {
    text.append(place > 0 ? "," : "").append(std::to_string((*recipe.crop)[place]));
  }
  return text + ">";
}

std::string direction_of(const Recipe& recipe) {
  return std::array{"identity", "90r", "180", "90l", "horiz", "ul-lr", "vert", "ur-ll"}.at(
      recipe.quarters + (recipe.mirror ? 4 : 0));
}
