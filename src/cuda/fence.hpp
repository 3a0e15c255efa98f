#pragma once

#include "cuda/resources.hpp"

namespace cudagray {

// A point in the work of all of a context's streams, for memory whose readers are not known.
class Fence {
 public:
  explicit Fence(const Context& context);

  // Marks all that is queued now. Drivers before CUDA 12.5 can only wait for it here.
  void place();
  void wait() const;

 private:
  Context context_;
  Event event_;
};

}  // namespace cudagray
