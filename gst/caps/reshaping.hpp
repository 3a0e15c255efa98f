// What a crop, a turn and borders mean for caps.
#pragma once

#include <optional>

#include "core/image.hpp"
#include "util/refs.hpp"

namespace cudagray {

struct Reshaping {
  std::optional<Extent> crop;
  bool swaps_sides = false;
  bool adds_borders = false;
  bool moves_rows = false;  // So woven fields would change places, and count as one frame.

  bool operator==(const Reshaping&) const = default;
};

// The caps of the pad on that `side`, as they would be if the element had only to scale.
Ref<GstCaps> reshaped(const GstCaps* caps, GstPadDirection side, const Reshaping& reshaping);

}  // namespace cudagray
