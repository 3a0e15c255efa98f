#include "media/picture/pnm.hpp"

#include <glib.h>

#include <charconv>

#include "core/limits.hpp"

namespace cudagray {

std::optional<PnmHeader> PnmHeader::in(std::string_view bytes) {
  if (!is_pnm(bytes)) {
    return std::nullopt;
  }
  const char kind = bytes[1];
  const bool is_bitmap = kind == '1' || kind == '4';
  std::uint64_t numbers[3] = {};  // Width, height and white.
  std::size_t at = 2;
  for (int count = 0; count < (is_bitmap ? 2 : 3);) {
    if (at >= bytes.size()) {
      return std::nullopt;
    }
    if (bytes[at] == '#') {
      at = bytes.find('\n', at);
    } else if (g_ascii_isspace(bytes[at])) {
      ++at;
    } else {
      const auto [end, error] = std::from_chars(&bytes[at], bytes.end(), numbers[count]);
      if (error != std::errc() || end == bytes.end() || numbers[count++] > kLongestSide) {
        return std::nullopt;
      }
      at = end - bytes.begin();
    }
  }
  const auto [width, height, white] = numbers;
  const std::uint64_t row =
      is_bitmap ? (width + 7) / 8 : width * (kind == '6' ? 3 : 1) * (white > 255 ? 2 : 1);
  return PnmHeader{kind, at + 1, kind >= '4' ? row * height : 0};
}

void space_plain_bitmap(std::string& file) {
  if (const std::optional<PnmHeader> header = PnmHeader::in(file); header && header->kind == '1') {
    std::string spaced = file.substr(0, header->length);
    for (const char letter : std::string_view(file).substr(header->length)) {
      spaced += {letter, ' '};
    }
    file = std::move(spaced);
  }
}

}  // namespace cudagray
