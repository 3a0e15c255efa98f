#include "cpu/converter.hpp"

#include "core/row_pass.hpp"
#include "cpu/rows.hpp"

namespace cudagray {
namespace {

constexpr unsigned kUsualThreads = ThreadLimit{}.most_automatic;

// A measure of the work in one output row. A frame that is worth more threads counts for more.
std::size_t bytes_for_a_row(const Conversion& conversion, ThreadLimit threads) {
  ImageSpec in = conversion.in;
  in.width = conversion.source().width;
  in.height = conversion.source().height;
  return std::max<std::size_t>(in.bytes() / std::min(in.height, conversion.out.height),
                               conversion.out.shape().row_bytes()) *
         threads.most_automatic / kUsualThreads;
}

ThreadLimit threads_for(const Conversion& conversion, const Policy& policy) {
  ThreadLimit threads = policy.threads;
  if (policy.is_fastest()) {
    threads.most_automatic =
        std::max(threads.most_automatic, most_threads_when_fastest(conversion));
  }
  return threads;
}

}  // namespace

// The GPU's time for a pageable frame follows the input's bytes, whatever is done with them. On the
// CPU, Bayer's sums take as long again as reading, and so does scaling by a factor that has no loop
// of its own, which also takes as long for an output pixel as reading does for 16 bytes. Grey
// for the device is read and written once more.
unsigned most_threads_when_fastest(const Conversion& conversion) {
  constexpr std::size_t kLargeFrameBytes = 12'000'000;
  const ImageSpec& in = conversion.in;
  std::size_t work = in.bytes() * (in.format->model == ColorModel::kBayer ? 2 : 1);
  if (conversion.scales() && !with_whole_factor(conversion, [](auto) {})) {
    work += 1UL * in.width * in.height + 16UL * conversion.out.width * conversion.out.height;
  }
  work += conversion.out.on_host() ? 0 : 2 * conversion.out.bytes();
  const unsigned least = in.bytes() > kLargeFrameBytes ? 8 : kUsualThreads;
  return std::clamp<std::size_t>(kUsualThreads * work / in.bytes(), least, 16);
}

CpuConverter::CpuConverter(const Conversion& conversion, const Policy& policy)
    : limit_(threads_for(conversion, policy)),
      task_(limit_),
      row_bytes_(bytes_for_a_row(
          policy.geometry_may_change ? Conversion{conversion.in, conversion.out} : conversion,
          limit_)) {
  const int threads = RowPass::threads_for(task_, conversion.out.height, row_bytes_);
  threads_.reserve(threads);
  while (std::ssize(threads_) < threads) {
    threads_.emplace_back(conversion, policy.geometry_may_change);
  }
}

Route CpuConverter::convert(const Conversion& conversion, const InputImage& in,
                            const OutputImage& out, int pad_to, FrameTimes* times) {
  const Clock::time_point start = times != nullptr ? Clock::now() : Clock::time_point();
  convert_bands(conversion, in, out, pad_to, std::array{out.planes[0].rows()}, [](RowRange) {});
  if (times != nullptr) {
    *times = {.kernel = Clock::now() - start};
  }
  return Route::kCpu;
}

void CpuConverter::convert_bands(const Conversion& conversion, const InputImage& in,
                                 const OutputImage& out, int pad_to,
                                 std::span<const RowRange> bands,
                                 const std::function<void(RowRange)>& use) {
  const auto work = [&](RowRange rows, int thread) {
    // The picture's share of the work goes with each part of the output, wherever it comes to lie.
    const auto share = [&](std::int64_t y) {
      return static_cast<int>(y * conversion.scaled().height / conversion.out.height);
    };
    threads_[thread].convert(conversion, in, out.planes[0], {share(rows.begin), share(rows.end)});
    fill_borders(conversion, out.planes[0], rows);
    fill_chroma(out, rows);
    clear_padding(out, rows, pad_to);
  };
  RowPass pass(task_, {0, conversion.out.height},
               std::min(row_bytes_, bytes_for_a_row(conversion, limit_)), std::cref(work));
  for (const RowRange band : bands) {
    pass.finish_to(band.end);
    use(band);
  }
}

}  // namespace cudagray
