#include "core/converter.hpp"

#include "core/row_pass.hpp"
#include "cpu/rows.hpp"

namespace cudagray {
namespace {

class CpuConverter final : public Converter {
 public:
  explicit CpuConverter(ThreadLimit threads) : threads_(threads) {}

  void convert(const Conversion& conversion, const InputImage& in, const OutputImage& out,
               int pad_to, FrameTimes* times) override {
    const Clock::time_point start = times != nullptr ? Clock::now() : Clock::time_point();
    const auto work = [&](RowRange band) {
      convert_rows(conversion, in, out.planes[0], band);
      fill_chroma(out, band);
      clear_padding(out, band, pad_to);
    };
    const int height = conversion.out.height;
    RowPass(threads_, {0, height}, conversion.in.bytes() / height, std::cref(work))
        .finish_to(height);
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
