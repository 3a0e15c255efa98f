// Keeps a camera going.
#pragma once

#include "media/medium.hpp"

namespace cudagray {

// Opens a live medium again whenever it fails or ends, and warns of each gap. Times go on by the
// clock. A Refusal is still a failure, and so before the first frame is anything but an Outage.
std::unique_ptr<Medium> reconnecting(OpenMedium open, Reading& reading);

}  // namespace cudagray
