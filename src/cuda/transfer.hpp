// The streams that frames are moved on, and the moves.
#pragma once

#include "core/conversion.hpp"
#include "core/policy.hpp"
#include "cuda/resources.hpp"

namespace cudagray {

Stream make_stream_for(const Conversion& conversion, const Context& context, const Policy& policy);

// A copy cannot flip rows, so a frame of ours takes the direction of the caller's that it mirrors,
// and the conversion does the flipping.
inline OutputPlane directed_as(InputPlane theirs, OutputPlane ours) {
  return theirs.stride < 0 ? ours.flipped() : ours;
}

void queue_copy(InputPlane from, OutputPlane to, cudaMemcpyKind direction, cudaStream_t stream);

void queue_neutral_chroma(const OutputImage& out, const Stream& stream);

}  // namespace cudagray
