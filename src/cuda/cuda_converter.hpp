#pragma once

#include <vector>

#include "core/backend.hpp"
#include "cuda/bands.hpp"
#include "cuda/resources.hpp"
#include "cuda/stage_timer.hpp"
#include "cuda/staging.hpp"

namespace cudagray {

// Upload, kernel and download, band by band, then a sync. The main stream uploads without a pause,
// while the side stream converts and downloads the bands that have arrived.
class CudaConverter final : public Converter {
 public:
  CudaConverter(const Route& route, Workers& workers, std::atomic<std::uint64_t>& allocations);

  void convert(InputPlane in, OutputPlane out, int padding, const Formula& formula,
               StageTimes* times) override;
  std::string pinning_failure() const override { return staging_.pinning_failure(); }

 private:
  struct Frame;

  Frame plan(InputPlane in, OutputPlane out, const Formula& formula, std::size_t bytes_ahead) const;
  void queue_bands(const Frame& frame, InputPlane in);
  void queue_band(const Frame& frame, std::size_t band);
  void queue_copy(InputPlane from, OutputPlane to, FrameShape shape, cudaMemcpyKind direction,
                  cudaStream_t stream);
  void unstage(const Frame& frame, OutputPlane out);
  void wait(const Frame& frame);

  Route route_;
  Workers& workers_;
  Bands one_band_;
  Bands direct_bands_;
  Bands staged_bands_;
  Staging staging_;
  Stream main_stream_;
  Stream side_stream_;
  Event uploaded_;
  Event wakes_sleeper_;
  std::vector<Event> downloaded_;
  StageTimer timer_;
};

}  // namespace cudagray
