#pragma once

#include "core/converter.hpp"

namespace cudagray {

// From the host to the device: converts on the CPU, and uploads only the grey.
std::unique_ptr<Converter> make_uploading_converter(const Conversion& conversion,
                                                    const Backend& backend);

}  // namespace cudagray
