#pragma once

#include "media/picture/picture_file.hpp"
#include "media/video/log.hpp"

namespace cudagray {

// With `part`, which must last until `next` returns, that is read in the place of the input.
std::unique_ptr<PictureFile> open_with_ffmpeg(PictureInput& input, AVCodecID codec,
                                              std::optional<std::string_view> part = {});

// Throws what a negative status means for a picture.
void require_of_ffmpeg(int status, const LogCapture& log);

}  // namespace cudagray
