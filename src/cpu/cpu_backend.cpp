#include "cpu/cpu_backend.hpp"

#include "core/padding.hpp"
#include "core/row_pass.hpp"
#include "cpu/gray_rows.hpp"

namespace cudagray {
namespace {

class CpuConverter final : public Converter {
 public:
  CpuConverter(FrameShape shape, Workers& workers) : shape_(shape), workers_(workers) {}

  void convert(InputPlane in, OutputPlane out, int padding, const Formula& formula,
               StageTimes* times) override {
    const Clock::time_point start = times != nullptr ? Clock::now() : Clock::time_point();
    const auto work = [&](RowRange rows) {
      convert_rows(in.part(rows), out.part(rows), shape_.part(rows), formula);
      clear_padding(out.part(rows), shape_.part(rows).gray(), padding);
    };
    RowPass(workers_, {0, shape_.height}, shape_.row_bytes(), std::cref(work))
        .finish_to(shape_.height);
    if (times != nullptr) {
      *times = {.kernel = Clock::now() - start};
    }
  }

 private:
  FrameShape shape_;
  Workers& workers_;
};

class CpuBackend final : public Backend {
 public:
  const char* name() const override { return "cpu"; }
  const char* device_name() const override { return "CPU"; }
  std::uint64_t device_allocations() const override { return 0; }
  Context context() const override { return {}; }

  std::unique_ptr<Converter> make_converter(const Route& route, Workers& workers) override {
    return std::make_unique<CpuConverter>(route.shape, workers);
  }

  std::shared_ptr<void> allocate_pinned(std::size_t /*size*/) const override { return nullptr; }
};

}  // namespace

std::shared_ptr<Backend> open_cpu_backend() { return std::make_shared<CpuBackend>(); }

}  // namespace cudagray
