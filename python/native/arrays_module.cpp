// cudagray._arrays: the library's `convert`, from one array into another.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string_view.h>

#include "core/formats.hpp"
#include "core/library.hpp"
#include "core/limits.hpp"
#include "native/array_layout.hpp"
#include "native/gil.hpp"

namespace nb = nanobind;

namespace cudagray {
namespace {

constexpr int kHost = -1;

// Keeps the memory that `array` views.
template <typename... Access>
struct Imported {
  Imported(nb::handle object, const char* demand) {
    if (!nb::try_cast(object, owner, false) || (owner.dtype() != nb::dtype<std::uint8_t>() &&
                                                owner.dtype() != nb::dtype<std::uint16_t>())) {
      throw WrongType(demand);
    }
    const int type = owner.device_type();
    if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) {
      device_id = owner.device_id();
    } else if (type != nb::device::cpu::value && type != nb::device::cuda_host::value) {
      throw WrongValue("an array must be on the host or on a CUDA device");
    }
    array = {static_cast<std::uint8_t*>(const_cast<void*>(owner.data())),
             static_cast<int>(owner.itemsize()),
             {owner.shape_ptr(), owner.ndim()},
             {owner.stride_ptr(), owner.ndim()},
             device_id == kHost ? Location::kHost : Location::kDevice};
  }

  nb::ndarray<Access...> owner;
  Array array{};
  int device_id = kHost;
};

// Images that follow each other without a gap convert as one tall one, which saves launches and
// gives threads enough to share. Bayer would take its neighbours' rows.
std::int64_t images_at_once(const Batch& in, const Batch& out) {
  std::int64_t most = in.format->model == ColorModel::kBayer ? 1 : in.count;
  for (const Batch* batch : {&in, &out}) {
    const OutputPlane& plane = batch->first.planes[0];
    const std::int64_t fit = std::min<std::int64_t>(
        kLongestSide / plane.shape.height,
        static_cast<std::int64_t>(kMostFrameBytes / plane.shape.bytes()) / batch->first.count);
    const bool stacks =
        batch->stride == plane.stride * plane.shape.height && has_room_for_rows(plane);
    most = std::min(most, stacks ? fit : 1);
  }
  return std::max<std::int64_t>(most, 1);
}

class ArrayConversion {
 public:
  // `width` and `height` are 0 for the image's own.
  ArrayConversion(nb::handle image, std::string_view format, bool as_planes, int width, int height,
                  int method, int scale_method, int input_range, int significant_bits)
      : image_(image, "image must be an array of uint8 or uint16, in native byte order"),
        in_(input_batch(image_.array, format, as_planes)),
        width_(width != 0 ? width : in_.first.planes[0].shape.width),
        height_(height != 0 ? height : in_.first.planes[0].shape.height),
        options_{Method(method), ScaleMethod(scale_method), InputRange(input_range),
                 significant_bits} {}

  [[nodiscard]] bool reads_in_place() const { return in_.format != nullptr; }
  [[nodiscard]] bool has_packed_colors() const { return in_.has_packed_colors; }
  [[nodiscard]] nb::tuple shape(bool deep) const {
    check_size("the result", deep ? kGray16 : kGray8, width_, height_);
    return in_.has_batch_axis ? nb::make_tuple(in_.count, height_, width_)
                              : nb::make_tuple(height_, width_);
  }

  // Does nothing and returns false if either array needs a copy, for its strides or its place.
  [[nodiscard]] bool run(nb::handle gray, std::uintptr_t stream, int n_threads) const {
    const Imported<> result(gray, "out must be a writable array of uint8 or uint16");
    const std::int64_t sides[] = {in_.count, height_, width_};
    const auto expected = std::span(sides).subspan(in_.has_batch_axis ? 0 : 1);
    if (!std::ranges::equal(result.array.shape, expected)) {
      throw WrongValue(text_of("out must have the shape ", shape_text(expected), ", not ",
                               shape_text(result.array.shape)));
    }
    if (may_overlap(image_.array, result.array)) {
      throw WrongValue("out must not overlap the image's memory");
    }
    const Batch out = output_batch(result.array);
    if (in_.format == nullptr || out.format == nullptr || result.device_id != image_.device_id) {
      return false;
    }
    Options options = options_;
    options.n_threads = n_threads;
    const WithoutGil unlocked;
    const std::int64_t step = images_at_once(in_, out);
    for (std::int64_t first = 0; first < in_.count; first += step) {
      const std::int64_t count = std::min(step, in_.count - first);
      convert(in_.view(first, count), out.view(first, count), options,
              reinterpret_cast<CUstream_st*>(stream), HostPointers::kTrust);
    }
    return true;
  }

 private:
  Imported<nb::ro> image_;
  Batch in_;
  int width_;
  int height_;
  Options options_;
};

}  // namespace
}  // namespace cudagray

NB_MODULE(_arrays, module) {  // NOLINT(performance-unnecessary-value-param)
  using cudagray::ArrayConversion;
  nb::set_leak_warnings(false);  // A daemon thread may hold a conversion at exit.
  nb::register_exception_translator([](const std::exception_ptr& error, void*) {
    try {
      std::rethrow_exception(error);
    } catch (const cudagray::WrongType& wrong) {
      PyErr_SetString(PyExc_TypeError, wrong.what());
    }
  });
  module.attr("VERSION") = VERSION;
  module.attr("LONGEST_SIDE") = cudagray::kLongestSide;
  module.attr("MOST_THREADS") = cudagray::kMostThreads;
  nb::class_<ArrayConversion>(module, "ArrayConversion")
      .def(nb::init<nb::handle, std::string_view, bool, int, int, int, int, int, int>())
      .def_prop_ro("reads_in_place", &ArrayConversion::reads_in_place)
      .def_prop_ro("has_packed_colors", &ArrayConversion::has_packed_colors)
      .def("shape", &ArrayConversion::shape)
      .def("run", &ArrayConversion::run);
}
