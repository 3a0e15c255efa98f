// The frames of a picture file, or of JPEG, PNG or PNM files that follow one another.
#pragma once

#include <optional>

#include "reader/byte_stream.hpp"
#include "reader/picture.hpp"

namespace cudagray {

class PictureStream {
 public:
  // `bytes` are those of `input`, and `type` is GStreamer's name for them.
  PictureStream(const Input& input, ByteStream& bytes, const std::string& type,
                const Timeout& timeout);

  Ref<GstSample> next();

 private:
  bool hold(std::size_t count);
  std::size_t end_of_jpeg();
  std::size_t end_of_png();
  std::size_t end_of_pnm();
  std::size_t end_of_stream();
  bool another_follows();

  ByteStream& bytes_;
  const Timeout& timeout_;
  std::size_t (PictureStream::*find_end_)();
  std::string signature_;  // Of the next file; empty if none can follow.
  std::optional<Picture> picture_;
};

}  // namespace cudagray
