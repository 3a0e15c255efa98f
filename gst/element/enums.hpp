// The core's enums as property types.
#pragma once

#include <glib-object.h>

namespace cudagray {

GType method_type();
GType backend_choice_type();

}  // namespace cudagray
