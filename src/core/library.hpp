#pragma once

#include "core/views.hpp"

namespace cudagray {

// cudagray.hpp's `convert`, which probes. A caller that knows where its memory lies need not.
void convert(const InputView& in, const OutputView& out, const Options& options,
             CUstream_st* stream, HostPointers host_pointers);
void convert(const InputView& in, const Boxes& boxes, const OutputView& out, const Options& options,
             CUstream_st* stream, HostPointers host_pointers);

}  // namespace cudagray
