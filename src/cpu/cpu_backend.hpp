#pragma once

#include "core/backend.hpp"

namespace cudagray {

std::shared_ptr<Backend> open_cpu_backend();

}  // namespace cudagray
