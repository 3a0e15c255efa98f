#pragma once

#include <memory>

#include "core/workers.hpp"

namespace cudagray {

// Threads that start when there is a job for them, and end when they have been idle for a while.
// `n_threads` counts the caller's, and 0 picks a number by the frame's size.
std::unique_ptr<Workers> make_thread_pool(unsigned n_threads);

}  // namespace cudagray
