#pragma once

#include <memory>

namespace cudagray {

template <auto kFree>
struct CallToFree {
  void operator()(auto* object) const { kFree(object); }
};

// Of a C library's object.
template <typename Object, auto kFree>
using Owner = std::unique_ptr<Object, CallToFree<kFree>>;

}  // namespace cudagray
