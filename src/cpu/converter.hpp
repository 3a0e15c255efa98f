#pragma once

#include <functional>
#include <vector>

#include "core/frame_converter.hpp"
#include "cpu/band_converter.hpp"

namespace cudagray {

// How many automatic threads `backend=fastest` takes at most, so as not to fall behind the GPU.
unsigned most_threads_when_fastest(const Conversion& conversion);

// Made for output on the device, it writes the grey on the host that is then uploaded.
class CpuConverter final : public FrameConverter {
 public:
  CpuConverter(const Conversion& conversion, const Policy& policy);

  Route convert(const Conversion& conversion, const InputImage& in, const OutputImage& out,
                int pad_to, FrameTimes* times) override;
  void keep_helpers() override { task_.keep_helpers(static_cast<int>(threads_.size()) - 1); }

  // Calls `use` on this thread with each of the `bands` in turn, while helpers go on to the next.
  // There must be just one unless the conversion `keeps_rows`.
  void convert_bands(const Conversion& conversion, const InputImage& in, const OutputImage& out,
                     int pad_to, std::span<const RowRange> bands,
                     const std::function<void(RowRange)>& use);

 private:
  ThreadLimit limit_;
  ParallelTask task_;
  std::size_t row_bytes_;
  std::vector<BandConverter> threads_;
};

}  // namespace cudagray
