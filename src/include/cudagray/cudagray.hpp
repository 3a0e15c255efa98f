// libcudagray: RGB, YUV, mono or Bayer to grey at any size, with the same bytes on the CPU and the
// GPU. This header needs C++17.
//
// Errors. A bad view or option throws std::invalid_argument before any pixel is touched. A GPU that
// is missing or fails throws std::runtime_error.
//
// Threads. Any threads may call `convert` at once, and share inputs. A Converter serves one thread
// at a time, which may be another for each call.
//
// The ABI is not yet stable: each minor version has a soname of its own.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <type_traits>

#define CUDAGRAY_API __attribute__((visibility("default")))

struct CUstream_st;  // What a cudaStream_t or a CUstream points to.

namespace cudagray {

enum class Location { kHost, kDevice };
enum class Samples { kUnsigned, kFloat, kOther };

// An image in memory that the caller owns. Of planar YUV, it holds the luma alone.
template <typename Void>
struct View {
  template <typename Width, typename Height, typename Stride>
  View(std::string_view name, Width columns, Height rows, Void* top_row, const Stride& stride,
       Location where = Location::kHost)
      : View(name, columns, rows, {top_row, nullptr, nullptr}, stride, where) {}

  // For planar RGB, with the planes in the order of the format's name.
  template <typename Width, typename Height, typename Stride>
  View(std::string_view name, Width columns, Height rows, std::array<Void*, 3> top_rows,
       const Stride& stride, Location where = Location::kHost)
      : width(static_cast<std::int64_t>(columns)),
        height(static_cast<std::int64_t>(rows)),
        location(where),
        planes(top_rows) {
    static_assert(!std::is_floating_point_v<Width> && !std::is_floating_point_v<Height>,
                  "a size is a whole number");
    static_assert(std::is_convertible_v<const Stride&, std::ptrdiff_t>, "a stride is a number");
    name.copy(format, sizeof format - 1);
    strides.fill(static_cast<std::ptrdiff_t>(stride));
  }

  // Of a cv::Mat or a cv::cuda::GpuMat, or anything else that has these members.
  template <typename Mat>
  View(std::string_view name, const Mat& mat, Location where = Location::kHost)
      : View(name, mat.cols, mat.rows, mat.data, mat.step, where) {
    pixel_size = mat.data != nullptr ? mat.elemSize() : 0;
    samples = mat.depth() == 0 || mat.depth() == 2   ? Samples::kUnsigned  // CV_8U and CV_16U.
              : mat.depth() == 5 || mat.depth() == 7 ? Samples::kFloat     // CV_32F and CV_16F.
                                                     : Samples::kOther;
  }

  // One call's output may be the next one's input.
  template <typename Other>
  View(const View<Other>& other)
      : View(other.format, other.width, other.height,
             {other.planes[0], other.planes[1], other.planes[2]}, 0, other.location) {
    strides = other.strides;
    pixel_size = other.pixel_size;
    samples = other.samples;
  }

  char format[16] = {};  // GStreamer's name, such as "BGR", "NV12", "rggb" or "GRAY8".
  std::int64_t width;
  std::int64_t height;
  Location location;
  std::array<Void*, 3> planes;
  std::array<std::ptrdiff_t, 3> strides{};  // In bytes. Negative where rows are stored bottom-up.
  std::size_t pixel_size = 0;  // In bytes, in one plane. Unless it is 0, it must be the format's.
  std::optional<Samples> samples;  // If they are known, they must be the format's too.
};

using InputView = View<const void>;
// "GRAY8" or "GRAY16_LE", in full range, or the floats of "GRAY_F32LE" or "GRAY_F16LE".
using OutputView = View<void>;

enum class Method { kBt601, kBt709, kAverage, kVideoconvert };
enum class ScaleMethod { kArea, kNearest, kBilinear };
enum class InputRange { kAuto, kFull, kLimited };

struct Rect {
  int x;
  int y;
  int width;
  int height;
};

// The grey is cropped, scaled, turned, given borders and written, in that order.
struct Options {
  Method method = Method::kBt601;  // The weights of RGB. These are OpenCV's.
  ScaleMethod scale_method = ScaleMethod::kArea;
  InputRange input_range = InputRange::kAuto;  // Limited for YUV, and full for the rest.
  int significant_bits = 0;                    // Of 16-bit mono or Bayer: 8 to 16, or 0 for all.
  int n_threads = 0;  // On the CPU, the caller's included. 0 picks a number by the size.
  std::optional<Rect> crop = std::nullopt;  // It must lie within the input.
  int rotate = 0;                           // Clockwise, in degrees: a multiple of 90.
  bool mirror = false;                      // Left to right, after that.
  bool add_borders = false;                 // The picture keeps its shape, and is not stretched.
  int border_value = 0;                     // From 0 to 255, at any depth.
  // A float is (grey - mean) / std, where grey is from 0 to 1.
  float mean = 0;
  float std = 1;
};

// Converts `in` to the size and depth of `out`, which must share no byte with it.
//
// If both are on the host, the CPU converts, and CUDA is not started.
// If both are on the device, the work is only queued on `stream`, which may be capturing a graph.
// With one on each side, the call waits for `stream`, converts, and returns when `out` is complete.
//
// `stream` must be of the GPU that holds the views. Null is its default stream.
CUDAGRAY_API void convert(const InputView& in, const OutputView& out, const Options& options = {},
                          CUstream_st* stream = nullptr);

// Crops that may overhang their image, where the border's value then lies. Each is a row of
// numbers: x, y, width and height, with the number of its image in front if there are five columns.
struct Boxes {
  template <typename Number>
  Boxes(const Number* rows, std::int64_t how_many, Location where = Location::kHost)
      : numbers(rows), number_size(sizeof(Number)), count(how_many), location(where) {
    static_assert(std::is_integral_v<Number> && std::is_signed_v<Number> && sizeof(Number) >= 4,
                  "a box is whole numbers of 32 or 64 bits");
  }
  Boxes(const Rect* rects, std::int64_t how_many, Location where = Location::kHost)
      : Boxes(reinterpret_cast<const int*>(rects), how_many, where) {}

  const void* numbers;
  int number_size;
  std::int64_t count;
  Location location;
  int columns = 4;
  std::ptrdiff_t stride = 0;  // From one box to the next, in numbers. 0 stands for `columns`.
  // The images and the results are like the views of their first, and so many bytes apart. With a
  // stride of 0, each lies right below the one before.
  std::int64_t images = 1;
  std::ptrdiff_t image_stride = 0;
  std::ptrdiff_t result_stride = 0;
};

// Gives each box a result of the size of `out`. Both views must be on the host, where the boxes
// must be too, or both on the device, where the work is only queued.
//
// An empty box gives the border's value. So does one on the device that is not valid.
CUDAGRAY_API void convert(const InputView& in, const Boxes& boxes, const OutputView& out,
                          const Options& options = {}, CUstream_st* stream = nullptr);

// From an output pixel's (x, y, 1) to the input's x and y, with pixels' centres at whole numbers.
using Transform = std::array<std::array<double, 3>, 2>;

// These look at no pointer.
CUDAGRAY_API Transform transform(const InputView& in, const OutputView& out,
                                 const Options& options = {});
CUDAGRAY_API Transform transform(const Rect& box, const OutputView& out,
                                 const Options& options = {});

// Does what `convert` does for a series of frames, and allocates nothing for any of them. Its
// helper threads start when it is built, and are scheduled as the thread that builds it is.
class Converter {
 public:
  // Takes the views' formats, sizes and locations, so their pointers may be null. With one view on
  // each side, the converter belongs to the GPU that holds the device's, or else the current one.
  CUDAGRAY_API Converter(const InputView& in, const OutputView& out, const Options& options = {});
  // A converter that was moved from may only be assigned to or destroyed.
  CUDAGRAY_API Converter(Converter&& other) noexcept;
  CUDAGRAY_API Converter& operator=(Converter&& other) noexcept;
  // Work that it has queued does not need it.
  CUDAGRAY_API ~Converter();

  // The views must have those formats, sizes and locations. Pointers and strides may change.
  CUDAGRAY_API void convert(const InputView& in, const OutputView& out,
                            CUstream_st* stream = nullptr);

  // For the frames from now on. It may have any size.
  CUDAGRAY_API void set_crop(const std::optional<Rect>& crop);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cudagray
