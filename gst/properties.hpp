// The element's properties.
#pragma once

#include <glib-object.h>

namespace cudagray {

void install_properties(GObjectClass* klass);

}  // namespace cudagray
