// The frames of a picture file, or of JPEG, PNG or PNM files that follow one another.
#pragma once

#include <optional>

#include "media/byte_stream.hpp"
#include "media/picture/picture.hpp"

namespace cudagray {

class PictureStream final : public Source {
 public:
  // Whether these are pictures that FFmpeg's probe would take for a video, or be slow to know.
  static bool has_signature(ByteStream& bytes);

  // `bytes` are those of `input`, which must outlive this.
  PictureStream(const Input& input, std::unique_ptr<ByteStream> bytes);

  std::optional<DecodedFrame> next() override;
  [[nodiscard]] bool may_be_endless() const override { return !bytes_->size(); }

 private:
  std::optional<DecodedFrame> decode_next();
  bool hold(std::size_t count);
  std::size_t end_of_jpeg();
  std::size_t end_of_png();
  std::size_t end_of_pnm();
  std::size_t end_of_stream();
  bool another_follows();

  std::unique_ptr<ByteStream> bytes_;
  std::size_t (PictureStream::*find_end_)();
  std::string signature_;  // Of the next file; empty if none can follow.
  std::optional<Picture> picture_;
  double time_ = 0;
};

}  // namespace cudagray
