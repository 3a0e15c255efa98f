// What libvips lacks to read every PBM, PGM and PPM file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace cudagray {

inline bool is_pnm(std::string_view bytes) {
  return bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6';
}

struct PnmHeader {
  // None unless these bytes begin with a whole header.
  static std::optional<PnmHeader> in(std::string_view bytes);

  char kind;  // From '1' to '6'.
  std::size_t length;
  std::uint64_t raster_bytes;  // 0 for the kinds that are text.
};

// A plain PBM needs no spaces between its pixels, but libvips does. Other files are left alone.
void space_plain_bitmap(std::string& file);

}  // namespace cudagray
