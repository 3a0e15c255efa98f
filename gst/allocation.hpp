// The element's two parts in the allocation query.
#pragma once

#include <gst/gst.h>

#include "backend.hpp"

namespace cudagray {

// Answers upstream's query with a frame pool and with support for GstVideoMeta.
void propose_input_pool(GstQuery* query, std::shared_ptr<const Backend> backend);

// Puts a configured pool first in downstream's answer: a frame pool, unless downstream needs
// memory of its own.
void choose_output_pool(GstQuery* query, std::shared_ptr<const Backend> backend);

}  // namespace cudagray
