#pragma once

#include "backend.hpp"
#include "cuda/resources.hpp"

namespace cudagray {

// Takes a host frame through two device images: upload, kernel, download, sync.
class CudaConverter final : public Converter {
 public:
  CudaConverter(int device_id, FrameShape shape, DeviceImage color, DeviceImage gray);

  void convert(InputPlane in, OutputPlane out, const Weights& weights) override;

 private:
  void copy(InputPlane from, OutputPlane to, FrameShape shape, cudaMemcpyKind direction);

  int device_id_;
  FrameShape shape_;
  DeviceImage color_;
  DeviceImage gray_;
  Stream stream_;
};

}  // namespace cudagray
