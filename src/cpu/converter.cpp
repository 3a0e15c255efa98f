#include "core/converter.hpp"

#include "core/row_pass.hpp"
#include "cpu/rows.hpp"

namespace cudagray {
namespace {

class CpuConverter final : public Converter {
 public:
  explicit CpuConverter(ThreadLimit threads) : threads_(threads) {}

  void convert(const Conversion& conversion, InputPlane in, OutputPlane out, int padding,
               FrameTimes* times) override {
    const Clock::time_point start = times != nullptr ? Clock::now() : Clock::time_point();
    const auto work = [&](RowRange band) {
      convert_rows(conversion, in, out, band);
      clear_padding(out.part(band), padding);
    };
    const std::size_t read_per_row = in.shape.bytes() / out.shape.height;
    RowPass(threads_, out.rows(), read_per_row, std::cref(work)).finish_to(out.shape.height);
    if (times != nullptr) {
      *times = {.kernel = Clock::now() - start};
    }
  }

 private:
  ThreadPool threads_;
};

}  // namespace

std::unique_ptr<Converter> make_cpu_converter(const Backend& backend) {
  return std::make_unique<CpuConverter>(backend.threads);
}

}  // namespace cudagray
