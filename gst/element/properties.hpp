// The properties that every element has.
#pragma once

#include <glib-object.h>

namespace cudagray {

void install_properties(GObjectClass* klass);

}  // namespace cudagray
