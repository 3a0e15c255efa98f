#pragma once

#include "media/picture/picture_file.hpp"

namespace cudagray {

inline constexpr Timing kStillTiming{{}, 1.0 / 25, 25};

// The message for the user. `page` counts from 1.
std::string damaged_page(std::int64_t page, bool has_pages, const std::string& cause);

// A frame for each page of a file, and of any files of its format that follow it.
class PictureSource final : public Source {
 public:
  // `bytes` must hold `kStartBytes`, if it has so many. The last two must outlive this.
  PictureSource(PictureFormat format, std::unique_ptr<ByteStream> bytes, Reading& reading,
                Diagnostics& diagnostics);

  std::optional<DecodedFrame> next() override;
  [[nodiscard]] bool may_be_endless() const override { return !bytes_->size(); }

  // Of the last frame. Pages count from 0 here.
  [[nodiscard]] std::int64_t page() const { return page_; }
  [[nodiscard]] std::int64_t file_position() const { return file_position_; }

 private:
  bool has_next() { return pages_ == 0 || (file_ && file_->has_next()) || another_follows(); }
  std::optional<DecodedFrame> read_page();
  bool another_follows();
  void note(std::int64_t page, const std::string& cause);

  PictureFormat format_;
  std::unique_ptr<ByteStream> bytes_;
  const std::string start_{bytes_->peek(0).substr(0, kStartBytes)};  // Of the first file.
  Reading& reading_;
  Diagnostics& diagnostics_;
  PictureInput input_{*bytes_, reading_};
  std::unique_ptr<PictureFile> file_;
  std::int64_t file_position_ = 0;
  std::int64_t pages_ = 0;
  std::int64_t page_ = 0;
  std::int64_t frames_ = 0;
  bool is_lost_ = false;  // The last file.
  double time_ = 0;
};

}  // namespace cudagray
