#pragma once

#include "core/frame_converter.hpp"

namespace cudagray {

// From the host to the device: converts on the CPU, and uploads only the grey.
std::unique_ptr<FrameConverter> make_uploading_converter(const Conversion& conversion,
                                                         const Context& context,
                                                         const Policy& policy);

}  // namespace cudagray
