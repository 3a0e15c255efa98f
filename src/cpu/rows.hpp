// Loops over rows, in the best instruction set that the CPU has. They touch no byte outside a row,
// unless they are asked to pad it.
#pragma once

#include "core/conversion.hpp"
#include "pixel/turn.hpp"

namespace cudagray {

// Makes one band of the output, whose rows are `out`, from a whole frame of the same width. If the
// heights differ, the method must be `nearest`.
void convert_rows(const Conversion& conversion, const InputImage& in, OutputPlane out,
                  RowRange band);

// Neutral chroma beside a band of a whole frame.
void fill_chroma(const OutputImage& out, RowRange band);

// Zeros after each of the band's rows, up to a multiple of `pad_to` bytes.
void clear_padding(const OutputImage& out, RowRange band, int pad_to);

// For pixels of any size. `out` has the turned shape.
void turn_rows(InputPlane in, Turn turn, OutputPlane out);

// Faster than memcpy on rows that no cache holds.
void copy_rows(InputPlane from, OutputPlane to);

}  // namespace cudagray
