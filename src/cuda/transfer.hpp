// The streams that frames are moved on, and the moves.
#pragma once

#include "core/conversion.hpp"
#include "cuda/resources.hpp"

namespace cudagray {

Stream make_stream_for(const Conversion& conversion, const Backend& backend);

void queue_copy(InputPlane from, OutputPlane to, cudaMemcpyKind direction, cudaStream_t stream);

void queue_neutral_chroma(const OutputImage& out, const Stream& stream);

}  // namespace cudagray
