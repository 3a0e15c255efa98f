#pragma once

#include <optional>

#include "cpu/scaler.hpp"

namespace cudagray {

// All the steps for some rows of a picture, on one thread. It allocates only when it is built.
class BandConverter {
 public:
  // With `for_any_geometry`, it also serves conversions that differ from this one in that.
  BandConverter(const Conversion& conversion, bool for_any_geometry);

  // `band` counts the rows of the scaled picture, and may be empty. Both images are whole.
  void convert(const Conversion& conversion, const InputImage& in, OutputPlane out, RowRange band);

 private:
  void make_gray(const Conversion& conversion, const InputImage& in, OutputPlane gray,
                 RowRange band);

  std::optional<Scaler> scaler_;
  std::unique_ptr<std::uint16_t[]> batch_;  // Grey that cannot go straight to the output.
};

}  // namespace cudagray
