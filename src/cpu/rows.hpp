// Loops over rows, in the best instruction set that the CPU has. They touch no byte outside a row.
#pragma once

#include "core/conversion.hpp"

namespace cudagray {

// Makes one band of `out`. The planes are whole frames.
void convert_rows(const Conversion& conversion, InputPlane in, OutputPlane out, RowRange band);

// Faster than memcpy on rows that no cache holds.
void copy_rows(InputPlane from, OutputPlane to);

}  // namespace cudagray
