// What each format's library is put behind.
#pragma once

#include "media/byte_stream.hpp"
#include "media/picture/canvas.hpp"

namespace cudagray {

// What a PictureSource lends to the reader of a file.
struct PictureInput {
  ByteStream& bytes;
  Reading& reading;
  Canvas canvas{};
  std::optional<std::string> damage =
      std::nullopt;         // Why the page that is being read is spoiled, if it is.
  bool has_pages = false;   // A message names even the first.
  bool may_repeat = false;  // The reader has stopped at the file's end, and another may follow.

  // With `is_last`, the page is wanted only by a caller that accepts damage.
  void spoil(const std::string& cause, bool is_last) {
    if (is_last && !reading.options.keep_going) {
      throw Damage(cause);
    }
    damage = damage.value_or(cause);
  }
};

inline constexpr char kEndsEarly[] = "the file ends early";
// Cameras leave a few bytes behind a JPEG's scan, or zeros. More are data that it lost track of.
inline constexpr int kMostStrayBytes = 16;

inline constexpr std::string_view kPadding("\0\n\r ", 4);  // Cameras pad their frames with zeros.

inline constexpr std::size_t kStartBytes = 4;  // Which the files of one stream have in common.

// Of a page that is found by reading its file from the start.
inline constexpr std::int64_t kNoBookmark = -1;

// A page that is lost is a Damage, and one of a kind that cannot be read is a Failure.
class PictureFile {
 public:
  virtual ~PictureFile() = default;

  // Valid until the next call. None if only previews were left.
  virtual std::optional<DecodedFrame> next() = 0;
  // Once there has been a call of `next`.
  [[nodiscard]] virtual bool has_next() const { return false; }

  // In the place of `next`, without decoding: a bookmark for each page. None if only decoding tells
  // how many there are, in this file and in any that follow it.
  virtual std::vector<std::int64_t> list_pages() = 0;
  // Makes that page the next.
  virtual void go_to(std::int64_t /*bookmark*/) {}
};

using OpenPictureFile = std::unique_ptr<PictureFile>(PictureInput&);
OpenPictureFile open_jpeg, open_png, open_tiff, open_webp, open_heif, open_pnm, open_icon;

struct PictureFormat {
  std::function<OpenPictureFile> open;
  std::string signature;
};

// All the bytes, or none if there are so many that they are more likely a stream of pictures.
inline std::string_view whole_if_small(ByteStream& bytes) {
  constexpr std::int64_t kLargest = 128 << 20;
  return bytes.size().value_or(INT64_MAX) <= kLargest ? bytes.whole() : std::string_view();
}

inline std::vector<std::int64_t> one_page_if(bool is_sure) {
  return is_sure ? std::vector{kNoBookmark} : std::vector<std::int64_t>();
}

bool is_animated_png(ByteStream& bytes);
// Null for an animated AVIF that is right as a plain video.
std::function<OpenPictureFile> opener_of_animated_avif(ByteStream& bytes);

}  // namespace cudagray
