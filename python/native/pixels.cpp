// Frames as DLPack arrays.
#include <nanobind/ndarray.h>
#include <nanobind/stl/unique_ptr.h>

#include "native/binding.hpp"

namespace cudagray {
namespace {

// Owns a frame, or many that lie one below the other, for the arrays that view it.
class Pixels {
 public:
  Pixels(Frame frame, GpuFrames* lender)
      : frame_(std::make_unique<Frame>(std::move(frame))), lender_(lender) {}
  Pixels(const Pixels&) = delete;
  ~Pixels() {
    if (maker_.is_elsewhere()) {
      std::ignore = frame_.release();
    } else {
      const WithoutGil unlocked;  // It may wait for the GPU.
      frame_.reset();
    }
  }

  static nb::object of(Frame frame, GpuFrames* lender) {
    return nb::cast(std::make_unique<Pixels>(std::move(frame), lender));
  }

  static nb::object upload(const nb::ndarray<nb::c_contig, nb::device::cpu>& gray, int device_id) {
    const auto width = int(gray.shape(gray.ndim() - 1));
    const PlaneShape shape{width, int(gray.size() / width), int(gray.itemsize())};
    const OutputPlane plane{static_cast<std::uint8_t*>(gray.data()),
                            std::ptrdiff_t(shape.row_bytes()), shape};
    GpuFrames* lender = nullptr;
    Frame frame = without_gil([&] {
      const std::shared_ptr<GpuFrames> gpu = GpuFrames::without_source(device_id);
      lender = gpu.get();
      return gpu->copied(
          {.plane = plane,
           .device_id = std::nullopt,
           .timing = {},
           .owner = nullptr,
           .is_float = gray.dtype().code == std::uint8_t(nb::dlpack::dtype_code::Float)},
          Location::kDevice, nullptr);
    });
    return of(std::move(frame), lender);
  }

  // The last side is a row, and the others count the rows.
  nb::object view(const std::vector<std::size_t>& sides) {
    const OutputPlane& plane = frame_->plane;
    if (sides.empty()) {
      throw nb::value_error("the pixels need a shape");
    }
    std::vector<std::int64_t> strides(sides.size(), 1);
    std::int64_t rows = 1;
    for (std::size_t axis = sides.size() - 1; axis-- > 0; rows *= std::int64_t(sides[axis])) {
      strides[axis] = rows * plane.stride / plane.shape.pixel_size;
    }
    if (rows > plane.shape.height || std::cmp_not_equal(sides.back(), plane.shape.width)) {
      throw nb::value_error("the pixels do not have that shape");
    }
    const auto code =
        frame_->is_float ? nb::dlpack::dtype_code::Float : nb::dlpack::dtype_code::UInt;
    return nb::ndarray<nb::array_api>(
               plane.data, sides.size(), sides.data(), nb::find(this), strides.data(),
               nb::dlpack::dtype{std::uint8_t(code), std::uint8_t(8 * plane.shape.pixel_size), 1},
               frame_->device_id ? nb::device::cuda::value : nb::device::cpu::value,
               frame_->device_id.value_or(0))
        .cast();
  }

  // Of a frame on a GPU.
  [[nodiscard]] nb::object copy(bool to_host, std::uintptr_t stream) const {
    return of(without_gil([&] {
                maker_.require_here();
                return lender_->copied(*frame_, to_host ? Location::kHost : Location::kDevice,
                                       reinterpret_cast<void*>(stream));
              }),
              to_host ? nullptr : lender_);
  }

 private:
  Maker maker_;
  std::unique_ptr<Frame> frame_;
  GpuFrames* lender_;
};

}  // namespace

nb::tuple tuple_of(const Batch& batch, GpuFrames* lender) {
  Frame all = batch.first;
  const PlaneShape shape = all.plane.shape;
  all.plane.shape.height *= int(batch.indices.size());
  return nb::make_tuple(
      Pixels::of(std::move(all), lender), nb::make_tuple(shape.height, shape.width),
      batch.timestamps, batch.indices, batch.first.path ? decoded(*batch.first.path) : nb::none(),
      nb::bytes(batch.transforms.data(), batch.transforms.size() * sizeof(Transform)));
}

void bind_pixels(nb::module_& module, nb::handle failure) {
  nb::class_<Pixels>(module, "Pixels")
      .def("view", &Pixels::view)
      .def("copy", &Pixels::copy)
      .def_static("upload", &Pixels::upload)
      .attr("Failure") = failure;
}

}  // namespace cudagray
