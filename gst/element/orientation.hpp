// The image-orientation tag, which `video-direction=auto` follows.
#pragma once

#include "element/settings.hpp"

namespace cudagray {

// Notes what an event from upstream says of the orientation.
void note_orientation(GstEvent* event, Settings& settings);

// The event for downstream of pictures that have been turned upright.
Ref<GstEvent> with_upright_tag(Ref<GstEvent> event);

// Sends the sink pad's tags on again, when the element starts or stops following them.
void repeat_tags(GstPad* sink, GstPad* src, bool as_upright);

}  // namespace cudagray
