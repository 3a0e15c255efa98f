#include "cpu/cpu_backend.hpp"

namespace cudagray {
namespace {

template <int kPixelSize>
void convert_row(const std::uint8_t* in, std::uint8_t* out, int width, Weights weights) {
  for (int x = 0; x < width; ++x, in += kPixelSize) {
    std::uint32_t sum = weights.bias;
    for (int byte = 0; byte < kPixelSize; ++byte) {
      sum += weights.of_byte[byte] * in[byte];
    }
    out[x] = static_cast<std::uint8_t>(sum >> kWeightBits);
  }
}

class CpuConverter final : public Converter {
 public:
  explicit CpuConverter(FrameShape shape) : shape_(shape) {}

  void convert(InputPlane in, OutputPlane out, const Weights& weights) override {
    const auto row_function = shape_.pixel_size == 3 ? convert_row<3> : convert_row<4>;
    for (int y = 0; y < shape_.height; ++y) {
      row_function(in.data + y * in.stride, out.data + y * out.stride, shape_.width, weights);
    }
  }

 private:
  FrameShape shape_;
};

class CpuBackend final : public Backend {
 public:
  const char* name() const override { return "cpu"; }
  const char* device_name() const override { return "CPU"; }
  std::uint64_t device_allocations() const override { return 0; }
  Context context() const override { return {}; }

  std::unique_ptr<Converter> make_converter(const Route& route) override {
    return std::make_unique<CpuConverter>(route.shape);
  }

  std::shared_ptr<void> allocate_pinned(std::size_t /*size*/) const override { return nullptr; }
};

}  // namespace

std::shared_ptr<Backend> open_cpu_backend() { return std::make_shared<CpuBackend>(); }

}  // namespace cudagray
