#pragma once

#include <memory>

#include "workers.hpp"

namespace cudagray {

// Workers from the threads that GLib shares across the process. None is taken until there is a
// job for it. `n_threads` counts the caller's, and 0 picks a number by the frame's size.
std::unique_ptr<Workers> make_thread_pool(unsigned n_threads);

}  // namespace cudagray
