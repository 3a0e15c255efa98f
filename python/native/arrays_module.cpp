// cudagray._arrays: the library's `convert`, from one array into another.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "core/formats.hpp"
#include "core/library.hpp"
#include "core/limits.hpp"
#include "native/array_layout.hpp"
#include "native/gil.hpp"
#include "native/options.hpp"

namespace nb = nanobind;

namespace cudagray {
namespace {

constexpr int kHost = -1;

using Type = nb::dlpack::dtype;
constexpr Type kHalf{std::uint8_t(nb::dlpack::dtype_code::Float), 16, 1};
constexpr Type kImageTypes[] = {nb::dtype<std::uint8_t>(), nb::dtype<std::uint16_t>()};
constexpr Type kGrayTypes[] = {kImageTypes[0], kImageTypes[1], kHalf, nb::dtype<float>()};
constexpr Type kBoxTypes[] = {nb::dtype<std::int32_t>(), nb::dtype<std::int64_t>()};

// Keeps the memory that `array` views.
template <typename... Access>
struct Imported {
  Imported(nb::handle object, std::span<const Type> types, const char* demand) {
    if (!nb::try_cast(object, owner, false) || std::ranges::count(types, owner.dtype()) == 0) {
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
             device_id == kHost ? Location::kHost : Location::kDevice,
             owner.dtype().code == kHalf.code};
  }

  nb::ndarray<Access...> owner;
  Array array{};
  int device_id = kHost;
};

// Images that follow each other without a gap convert as one tall one, which saves launches and
// gives threads enough to share. Bayer and `bilinear` would take their neighbours' rows.
std::int64_t images_at_once(const Batch& in, const Batch& out, const Options& options) {
  const bool keeps_rows = !options.crop && !options.add_borders && turn_of(options).quarters == 0;
  const bool blends =
      in.format->model == ColorModel::kBayer || options.scale_method == ScaleMethod::kBilinear;
  std::int64_t most = keeps_rows && !blends ? in.count : 1;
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

using Sides = std::pair<int, int>;  // A width and a height, of which 0 is left to the picture.

Extent gray_size(Extent picture, Sides asked, const Options& options) {
  if (options.crop) {
    check_crop(*options.crop, picture);
  }
  return size_for({asked.first, asked.second}, options.crop ? extent_of(*options.crop) : picture,
                  turn_of(options));
}

Extent size_of_boxes(Sides asked, const Options& options) {
  if (asked.first == 0 || asked.second == 0 || options.crop) {
    throw WrongValue(options.crop ? "boxes are crops themselves, so crop must be None"
                                  : "boxes need both sides of size, as (width, height)");
  }
  return {asked.first, asked.second};
}

OutputView any_gray(Extent size) {
  return {kFloat16.name, size.width, size.height, static_cast<void*>(nullptr), 0};
}

Transform transform_of_picture(Sides picture, Sides size, const StepKeywords& steps) {
  const Options options = options_of(steps);
  const InputView in(options.significant_bits != 0 ? kGray16.name : kGray8.name, picture.first,
                     picture.second, static_cast<const void*>(nullptr), 0);
  return transform(in, any_gray(gray_size({picture.first, picture.second}, size, options)),
                   options);
}

std::vector<Transform> transforms_of_boxes(const std::vector<std::array<std::int64_t, 4>>& boxes,
                                           Sides size, const StepKeywords& steps) {
  const Options options = options_of(steps);
  const OutputView out = any_gray(size_of_boxes(size, options));
  std::vector<Transform> all;
  for (const auto& [x, y, width, height] : boxes) {
    const Box box{0, x, y, width, height};
    check_box(box, std::ssize(all), 1);
    all.push_back(transform(box.rect(), out, options));
  }
  return all;
}

class ArrayConversion {
 public:
  ArrayConversion(nb::handle image, std::string_view format, bool as_planes,
                  const StepKeywords& steps, bool has_boxes)
      : image_(image, kImageTypes,
               "image must be an array of uint8 or uint16, in native byte order unless the "
               "format's name ends in BE"),
        in_(input_batch(image_.array, format, as_planes)),
        options_(options_of(steps)),
        has_boxes_(has_boxes) {
    if (has_boxes && in_.count > 1 && in_.stride == 0) {  // To Boxes, that means another stride.
      in_.format = nullptr;
    }
  }

  [[nodiscard]] bool reads_in_place() const { return in_.format != nullptr; }
  [[nodiscard]] bool has_packed_colors() const { return in_.has_packed_colors; }
  [[nodiscard]] std::vector<std::int64_t> leading() const {
    return {in_.leading.begin(), in_.leading.end()};
  }

  // A result's height and width.
  [[nodiscard]] std::pair<int, int> sides(Sides asked, int dtype) const {
    check_options(options_, gray_format_at(dtype));
    const auto [width, height] =
        has_boxes_ ? size_of_boxes(asked, options_)
                   : gray_size(in_.first.planes[0].shape.extent(), asked, options_);
    check_size("the result", gray_format_at(dtype), width, height);
    return {height, width};
  }

  // Does nothing and returns false if either array needs a copy, for its strides or its place.
  // `gray` has an image for each of ours, or for each box.
  [[nodiscard]] bool run(nb::handle gray, nb::handle boxes, std::uintptr_t stream,
                         int n_threads) const {
    const Imported<> result(gray, kGrayTypes, "out must be a writable array, in native byte order");
    if (may_overlap(image_.array, result.array)) {
      throw WrongValue("out must not overlap the image's memory");
    }
    const Batch out = output_batch(result.array);
    if (in_.format == nullptr || out.format == nullptr || result.device_id != image_.device_id) {
      return false;
    }
    Options options = options_;
    options.n_threads = n_threads;
    auto* const queue = reinterpret_cast<CUstream_st*>(stream);
    if (has_boxes_) {
      const Imported<nb::ro> numbers(boxes, kBoxTypes,
                                     "boxes must be whole numbers, in native byte order");
      const WithoutGil unlocked;
      convert(in_.view(0, 1), boxes_in(numbers.array, out), out.view(0, 1), options, queue,
              HostPointers::kTrust);
      return true;
    }
    if (out.count != in_.count) {
      throw WrongValue("out needs an image for each one that is given");
    }
    const WithoutGil unlocked;
    const std::int64_t step = images_at_once(in_, out, options);
    for (std::int64_t first = 0; first < in_.count; first += step) {
      const std::int64_t count = std::min(step, in_.count - first);
      convert(in_.view(first, count), out.view(first, count), options, queue, HostPointers::kTrust);
    }
    return true;
  }

 private:
  [[nodiscard]] Boxes boxes_in(const Array& numbers, const Batch& out) const {
    if (numbers.shape.size() != 2 || numbers.shape[0] != out.count ||
        (numbers.shape[1] != 5 && in_.count != 1)) {
      throw WrongValue(text_of("boxes for ", in_.count,
                               " images need the shape (N, 5), with the image's number first, not ",
                               shape_text(numbers.shape)));
    }
    Boxes boxes(reinterpret_cast<const std::int32_t*>(numbers.data), out.count, numbers.location);
    boxes.number_size = numbers.sample_size;
    boxes.columns = static_cast<int>(numbers.shape[1]);
    boxes.images = in_.count;
    boxes.image_stride = in_.count > 1 ? in_.stride : 0;
    boxes.result_stride = out.count > 1 ? out.stride : 0;
    return boxes;
  }

  Imported<nb::ro> image_;
  Batch in_;
  Options options_;
  bool has_boxes_;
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
      .def(nb::init<nb::handle, std::string_view, bool, const cudagray::StepKeywords&, bool>())
      .def_prop_ro("reads_in_place", &ArrayConversion::reads_in_place)
      .def_prop_ro("has_packed_colors", &ArrayConversion::has_packed_colors)
      .def_prop_ro("leading", &ArrayConversion::leading)
      .def("sides", &ArrayConversion::sides)
      .def("run", &ArrayConversion::run, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("transform", cudagray::transform_of_picture);
  module.def("transform_boxes", cudagray::transforms_of_boxes);
}
