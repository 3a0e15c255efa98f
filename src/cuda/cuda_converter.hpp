#pragma once

#include <optional>

#include "backend.hpp"
#include "cuda/resources.hpp"

namespace cudagray {

// Upload, kernel, download, sync. Only a side on the host has a device image and a copy.
class CudaConverter final : public Converter {
 public:
  CudaConverter(const Route& route, std::optional<DeviceImage> color,
                std::optional<DeviceImage> gray);

  void convert(InputPlane in, OutputPlane out, const Weights& weights) override;

 private:
  void copy(InputPlane from, OutputPlane to, FrameShape shape, cudaMemcpyKind direction);

  Route route_;
  std::optional<DeviceImage> color_;
  std::optional<DeviceImage> gray_;
  Stream stream_;
};

}  // namespace cudagray
