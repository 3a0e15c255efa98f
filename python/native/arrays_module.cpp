// cudagray._arrays: the core's conversion, from one array into another.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string_view.h>
#include <unistd.h>

#include "caps/frame_format.hpp"
#include "core/converter.hpp"
#include "core/cores.hpp"
#include "native/array_layout.hpp"
#include "native/gil.hpp"
#include "util/format_error.hpp"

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
             {owner.stride_ptr(), owner.ndim()}};
  }

  nb::ndarray<Access...> owner;
  Array array{};
  int device_id = kHost;
};

// Counting reads several files. A forked worker may have been given other cores.
unsigned cores_of_this_process() {
  thread_local pid_t counted_by = 0;
  thread_local unsigned cores = 1;
  if (const pid_t process = getpid(); counted_by != process) {
    counted_by = process;
    cores = usable_cores();
  }
  return cores;
}

// Images that follow each other without a gap convert as one tall one, which saves launches and
// gives threads enough to share. Bayer would take its neighbours' rows.
std::int64_t images_at_once(const Batch& in, const Batch& out) {
  std::int64_t most = in.format.model == ColorModel::kBayer ? 1 : in.count;
  for (const Batch* batch : {&in, &out}) {
    const OutputPlane& plane = batch->first.planes[0];
    const std::int64_t fit = std::min<std::int64_t>(
        kLongestSide / plane.shape.height,
        static_cast<std::int64_t>(kMostFrameBytes / plane.shape.bytes()) / batch->first.count);
    most = std::min(most, batch->stride == plane.stride * plane.shape.height ? fit : 1);
  }
  return std::max<std::int64_t>(most, 1);
}

OutputImage stacked(const Batch& batch, std::int64_t first, std::int64_t count) {
  const PlaneShape shape = batch.first.planes[0].shape;
  return batch.image(first).cropped({}, shape.width, static_cast<int>(shape.height * count));
}

class Job {
 public:
  // `size` is (0, 0) for the image's own. `range` is 0 for the format's, 1 for full, 2 for limited.
  Job(nb::handle image, std::string_view format, bool as_planes, int width, int height, int method,
      int scale_method, int range, int significant_bits)
      : image_(image, "image must be an array of uint8 or uint16, in native byte order"),
        in_(input_batch(image_.array, format, as_planes)),
        width_(width != 0 ? width : in_.first.planes[0].shape.width),
        height_(height != 0 ? height : in_.first.planes[0].shape.height) {
    const bool limited = range == 0 ? in_.format.model == ColorModel::kYuv : range == 2;
    conversion_ = {.in = {&in_.format, 0, 0, limited ? Range::kLimited : Range::kFull},
                   .out = {},
                   .method = static_cast<Method>(method),
                   .significant_bits = significant_bits,
                   .scale_method = static_cast<ScaleMethod>(scale_method)};
    if (significant_bits != 0 && !conversion_.takes_significant_bits()) {
      throw WrongValue(text_of("significant_bits is for 16-bit mono and Bayer, not for ",
                               in_.format.depth, "-bit ", format));
    }
  }
  Job(const Job&) = delete;

  [[nodiscard]] bool reads_in_place() const { return in_.is_direct; }
  [[nodiscard]] bool has_packed_colors() const { return in_.has_packed_colors; }
  [[nodiscard]] nb::tuple shape(bool deep) const {
    if (PlaneShape{width_, height_, deep ? 2 : 1}.bytes() > kMostFrameBytes) {
      throw WrongValue(text_of("the result may have at most 2 GiB, not ", width_, "x", height_));
    }
    return in_.has_batch_axis ? nb::make_tuple(in_.count, height_, width_)
                              : nb::make_tuple(height_, width_);
  }

  // Does nothing and returns false if either array needs a copy, for its strides or its place.
  bool run(nb::handle gray, std::uintptr_t stream, unsigned n_threads) {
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
    if (!in_.is_direct || !out.is_direct || result.device_id != image_.device_id) {
      return false;
    }
    const WithoutGil unlocked;
    const std::int64_t step = images_at_once(in_, out);
    for (std::int64_t first = 0; first < in_.count; first += step) {
      const std::int64_t count = std::min(step, in_.count - first);
      convert(stacked(in_, first, count), stacked(out, first, count), out.format,
              reinterpret_cast<void*>(stream), n_threads);
    }
    return true;
  }

 private:
  void convert(const InputImage& in, const OutputImage& out, const PixelFormat& gray, void* stream,
               unsigned n_threads) const {
    Conversion conversion = conversion_;
    conversion.in.width = in.planes[0].shape.width;
    conversion.in.height = in.planes[0].shape.height;
    conversion.out = {&gray, width_, out.planes[0].shape.height};
    if (image_.device_id != kHost) {
      conversion.in.location = conversion.out.location = Location::kDevice;
      queue_conversion(conversion, in, out.planes[0], image_.device_id, stream);
    } else {
      Backend cpu;
      cpu.threads = {n_threads, cores_of_this_process()};
      cpu.fastest = true;  // For its number of threads.
      make_cpu_converter(conversion, cpu)->convert(conversion, in, out, 1, nullptr);
    }
  }

  Imported<nb::ro> image_;
  Batch in_;
  int width_;
  int height_;
  Conversion conversion_{};
};

}  // namespace
}  // namespace cudagray

NB_MODULE(_arrays, module) {  // NOLINT(performance-unnecessary-value-param)
  using cudagray::Job;
  nb::set_leak_warnings(false);  // A daemon thread may hold a job at exit.
  nb::register_exception_translator([](const std::exception_ptr& error, void*) {
    try {
      std::rethrow_exception(error);
    } catch (const cudagray::WrongType& wrong) {
      PyErr_SetString(PyExc_TypeError, wrong.what());
    }
  });
  module.attr("VERSION") = VERSION;
  module.attr("LONGEST_SIDE") = cudagray::kLongestSide;
  nb::class_<Job>(module, "Job")
      .def(nb::init<nb::handle, std::string_view, bool, int, int, int, int, int, int>())
      .def_prop_ro("reads_in_place", &Job::reads_in_place)
      .def_prop_ro("has_packed_colors", &Job::has_packed_colors)
      .def("shape", &Job::shape)
      .def("run", &Job::run);
}
