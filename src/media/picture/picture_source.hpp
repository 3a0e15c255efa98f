#pragma once

#include "media/picture/picture_file.hpp"

namespace cudagray {

// The frames of a picture file, or of files that follow one another and begin with `signature`.
// `reading` must outlive the source.
std::unique_ptr<Source> open_pictures(std::function<OpenPictureFile> open,
                                      std::string_view signature, std::unique_ptr<ByteStream> bytes,
                                      Reading& reading);

}  // namespace cudagray
