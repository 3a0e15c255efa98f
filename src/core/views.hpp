// From a caller's views to the core's images. Each fault is a std::invalid_argument.
#pragma once

#include "core/boxes.hpp"

namespace cudagray {

// All that can be checked without the input.
void check_options(const Options& options, const PixelFormat& gray);
void check_box(const Box& box, std::int64_t number, std::int64_t images);

const PixelFormat& gray_format_named(std::string_view name);

// Looks at no pointer and no stride.
Conversion conversion_for(const InputView& in, const OutputView& out, const Options& options);

// To find out whether the host can read a view takes a system call, and so as long as a tiny frame.
enum class HostPointers { kProbe, kTrust };

// The views of one call, which are known to suit their conversion.
struct Images {
  Images(const Conversion& conversion, const InputView& from, const OutputView& to, void* stream,
         HostPointers host_pointers = HostPointers::kProbe);

  InputImage in;
  OutputImage out;
  Context context;  // Of those on the device, as far as `allocation_at` tells.
};

// The same for boxes. If there are none, the job has no images.
struct BoxViews {
  BoxViews(const InputView& in, const Boxes& given, const OutputView& out, const Options& options,
           void* stream, HostPointers host_pointers);

  BoxJob job;
  Context context;
};

// The one context that both name, each of which may leave its handle or its device open.
Context common_context(const Context& first, const Context& second);

}  // namespace cudagray
