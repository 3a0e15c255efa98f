#pragma once

#include "media/medium.hpp"
#include "media/picture/picture_file.hpp"

namespace cudagray {

std::unique_ptr<Medium> open_pictures(const Input& input, std::unique_ptr<ByteStream> bytes,
                                      PictureFormat format, Reading& reading);

}  // namespace cudagray
