#include "core/converter.hpp"

#include "core/row_pass.hpp"
#include "cpu/rows.hpp"
#include "cpu/scaler.hpp"

namespace cudagray {
namespace {

// A measure of the work in one output row.
std::size_t bytes_for_a_row(const Conversion& conversion) {
  const ImageSpec& in = conversion.in;
  return std::max<std::size_t>(in.bytes() / std::min(in.height, conversion.out.height),
                               conversion.out.width);
}

class CpuConverter final : public Converter {
 public:
  CpuConverter(const Conversion& conversion, ThreadLimit threads)
      : threads_(threads), row_bytes_(bytes_for_a_row(conversion)) {
    if (conversion.scales()) {
      scalers_.assign(RowPass::threads_for(threads_, conversion.out.height, row_bytes_),
                      Scaler(conversion));
    }
  }

  void convert(const Conversion& conversion, const InputImage& in, const OutputImage& out,
               int pad_to, FrameTimes* times) override {
    const Clock::time_point start = times != nullptr ? Clock::now() : Clock::time_point();
    const auto work = [&](RowRange band, int thread) {
      if (conversion.scales()) {
        scalers_[thread].scale_rows(conversion, in, out.planes[0].part(band), band);
      } else {
        convert_rows(conversion, in, out.planes[0].part(band), band);
      }
      fill_chroma(out, band);
      clear_padding(out, band, pad_to);
    };
    const int height = conversion.out.height;
    RowPass(threads_, {0, height}, row_bytes_, std::cref(work)).finish_to(height);
    if (times != nullptr) {
      *times = {.kernel = Clock::now() - start};
    }
  }

 private:
  ThreadPool threads_;
  std::size_t row_bytes_;
  std::vector<Scaler> scalers_;  // One for each thread.
};

}  // namespace

std::unique_ptr<Converter> make_cpu_converter(const Conversion& conversion,
                                              const Backend& backend) {
  return std::make_unique<CpuConverter>(conversion, backend.threads);
}

}  // namespace cudagray
