#pragma once

#include "media/file_list.hpp"
#include "media/medium.hpp"

namespace cudagray {

// What a source's first frame tells.
struct Description {
  std::string codec;
  int width;  // Upright.
  int height;
  int depth;
  std::string transfer;  // Empty if the source does not say.
  double frame_rate;     // Or 0.
  PlaneShape gray;       // By the options.
};

Description describe(Medium& medium, const Reading& reading);
// Of the first that can be read.
Description describe(const FileList& files, ReadOptions options);

}  // namespace cudagray
