// Frames of any format, and the reference for what they become. Layouts come from GStreamer's own
// description of each format, and nothing here uses the product's code.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "support/picture.hpp"

bool is_bayer(const std::string& format);
bool is_rgb(const std::string& format);
int depth_of(const std::string& format);

// For Bayer, that of grey with samples of the same size.
const GstVideoFormatInfo& info_of(const std::string& format);

// One for each way in which a backend reads.
inline const std::vector<std::string> kEachKindOfFormat = {
    "NV24", "UYVY", "I420_10LE", "P012_BE",   "GRAY16_LE", "BGR",
    "xRGB", "GBR",  "GBR_12LE",  "RGBA64_LE", "grbg",      "bggr16le"};

struct Frame {
  struct Plane {
    int height;
    std::ptrdiff_t row;  // In bytes.
    Bytes bytes;         // Tight.
  };

  // All zeros.
  Frame(std::string name, int columns, int rows);

  // The planes that grey is made from.
  int planes_read() const { return is_rgb(format) && planes.size() > 1 ? 3 : 1; }
  Bytes tight() const;

  std::string format;
  int width;
  int height;
  std::vector<Plane> planes;
};

// A few samples are too high for the format, and the bits that must be ignored vary.
Frame random_frame(const std::string& format, int width, int height, unsigned seed = 0,
                   int bits = 0);

// Every value that a sample can hold, in neutral colours.
Frame ramp_frame(const std::string& format);

// With another Bayer pattern if the origin is odd. Only the planes that are read are kept.
Frame part_of(const Frame& frame, int x, int y, int width, int height);

struct Output {
  std::string format = "GRAY8";
  std::string range = "full";
};

inline const std::vector<Output> kOutputs = {
    {"GRAY8"}, {"GRAY16_LE"}, {"NV12", "limited"}, {"I420", "full"}};

inline constexpr std::array kScaleMethods = {"area", "nearest", "bilinear"};

struct Recipe {
  Output output{};
  std::string range = "full";  // The input's.
  std::string method = "bt601";
  int significant_bits = 0;
  int width = 0;  // The output's. With zeros, no size is asked for.
  int height = 0;
  std::string scale_method = "area";
  std::optional<std::array<int, 4>> crop = std::nullopt;  // As a box, it may overhang.
  int quarters = 0;
  bool mirror = false;
  std::optional<int> border = std::nullopt;  // With one, the picture keeps its shape.

  Recipe at(int columns, int rows, const std::string& scaling = "area") const {
    return {output,  range, method,   significant_bits, columns, rows,
            scaling, crop,  quarters, mirror,           border};
  }
};

// What docs/element.md says that the frame becomes.
Frame reference_frame(const Frame& in, const Recipe& recipe);

// For a failure's message.
std::string describe(const Frame& in, const Recipe& recipe);

// As the element's properties take them.
std::string crop_of(const Recipe& recipe);
std::string direction_of(const Recipe& recipe);
