// The element's side of choosing caps, by its state and its settings.
#pragma once

#include <gst/base/gstbasetransform.h>

namespace cudagray {

// These two are virtual functions of the base class.
GstCaps* transform_caps(GstBaseTransform* self, GstPadDirection direction, GstCaps* caps,
                        GstCaps* filter);
GstCaps* fixate_caps(GstBaseTransform* self, GstPadDirection direction, GstCaps* caps,
                     GstCaps* unused);

// Whether the frame's crop, turn or borders need other caps than the output has.
bool outgrows_its_caps(GstBaseTransform* self);

}  // namespace cudagray
