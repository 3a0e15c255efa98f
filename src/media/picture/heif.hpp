#pragma once

#include <libheif/heif.h>

#include "media/owner.hpp"

namespace cudagray {

using HeifContext = Owner<heif_context, heif_context_free>;
using HeifHandle = Owner<heif_image_handle, heif_image_handle_release>;

inline HeifContext make_heif_context() {
  [[maybe_unused]] static const heif_error started = heif_init(nullptr);
  return HeifContext(heif_context_alloc());
}

}  // namespace cudagray
