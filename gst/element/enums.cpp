#include "element/enums.hpp"

#include "core/backend.hpp"
#include "pixel/weights.hpp"

namespace cudagray {

GType method_type() {
  static const GEnumValue kValues[] = {
      {static_cast<int>(Method::kBt601), "BT.601 luma, equal to OpenCV's cvtColor", "bt601"},
      {static_cast<int>(Method::kBt709), "BT.709 luma", "bt709"},
      {static_cast<int>(Method::kAverage), "(R + G + B) / 3, remainder dropped", "average"},
      {static_cast<int>(Method::kVideoconvert), "Equal to videoconvert's default", "videoconvert"},
      {},
  };
  static const GType type = g_enum_register_static("GstCudaGrayMethod", kValues);
  return type;
}

GType backend_choice_type() {
  static const GEnumValue kValues[] = {
      {static_cast<int>(BackendChoice::kAuto),
       "The GPU, or with a warning the CPU if there is none", "auto"},
      {static_cast<int>(BackendChoice::kCuda), "The GPU, or an error if there is none", "cuda"},
      {static_cast<int>(BackendChoice::kCpu), "The CPU", "cpu"},
      {},
  };
  static const GType type = g_enum_register_static("GstCudaGrayBackend", kValues);
  return type;
}

}  // namespace cudagray
