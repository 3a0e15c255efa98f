#pragma once

#include <functional>

#include "core/frame_converter.hpp"
#include "cpu/scaler.hpp"

namespace cudagray {

// How many automatic threads `backend=fastest` takes at most, so as not to fall behind the GPU.
unsigned most_threads_when_fastest(const Conversion& conversion);

// Made for output on the device, it writes the grey on the host that is then uploaded.
class CpuConverter final : public FrameConverter {
 public:
  CpuConverter(const Conversion& conversion, const Policy& policy);

  Route convert(const Conversion& conversion, const InputImage& in, const OutputImage& out,
                int pad_to, FrameTimes* times) override;
  void keep_helpers() override { task_.keep_helpers(most_threads_ - 1); }

  // Calls `use` on this thread with each of the `bands` in turn, while helpers go on to the next.
  void convert_bands(const Conversion& conversion, const InputImage& in, const OutputImage& out,
                     int pad_to, std::span<const RowRange> bands,
                     const std::function<void(RowRange)>& use);

 private:
  CpuConverter(const Conversion& conversion, ThreadLimit threads);

  void make_rows(const Conversion& conversion, const InputImage& in, OutputPlane out, RowRange rows,
                 int thread);
  void make_rows_past_the_cache(const Conversion& conversion, const InputImage& in, OutputPlane out,
                                RowRange rows, int thread);

  ParallelTask task_;
  std::size_t row_bytes_;
  int most_threads_;
  // Each of these has one for each thread, or none.
  std::vector<Scaler> scalers_;
  std::vector<std::vector<std::uint8_t>> batches_;
};

}  // namespace cudagray
