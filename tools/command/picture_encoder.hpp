// Grey frames as picture files. Equal frames give equal files.
#pragma once

#include <string>

#include "media/frame.hpp"

struct tiff;

namespace cudagray {

std::string_view bytes_of(const Frame& frame);

// `type` is "png", "jpg", "jpeg" or "pgm".
std::string encode_picture(const Frame& frame, std::string_view type);

// Uncompressed pages, in a file that can seek. It is a whole TIFF after each.
class TiffEncoder {
 public:
  TiffEncoder(int file, bool is_big);

  // Only a BigTIFF, which fewer programs read, may pass 4 GiB.
  [[nodiscard]] bool has_room_for(const Frame& frame) const;
  void write(const Frame& frame);

 private:
  std::unique_ptr<tiff, void (*)(tiff*)> tiff_;
};

}  // namespace cudagray
