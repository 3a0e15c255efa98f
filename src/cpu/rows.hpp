// Loops over rows, in the best instruction set that the CPU has. They touch no byte outside a row,
// unless they are asked to pad it.
#pragma once

#include "core/conversion.hpp"
#include "pixel/write.hpp"

namespace cudagray {

// Makes the grey of one band of the crop, whose rows are `out`, from a whole frame. The conversion
// must not scale. With `picked`, `out` gets those of the band's rows alone.
void convert_rows(const Conversion& conversion, const InputImage& in, OutputPlane out,
                  RowRange band, const int* picked = nullptr);

// The share of the borders that goes with a band of the output.
void fill_borders(const Conversion& conversion, OutputPlane out, RowRange band);
// With one pixel's sample.
void fill_rows(OutputPlane out, const PixelWriter& write, std::uint32_t gray);

// Neutral chroma beside a band of a whole frame.
void fill_chroma(const OutputImage& out, RowRange band);

// Zeros after each of the band's rows, up to a multiple of `pad_to` bytes.
void clear_padding(const OutputImage& out, RowRange band, int pad_to);

// Turns grey, and makes floats of it. It must be in the output's range already.
void write_rows(InputPlane gray, TurnedPlane out, const PixelWriter& writer);

// Faster than memcpy on rows that no cache holds.
void copy_rows(InputPlane from, OutputPlane to);

}  // namespace cudagray
