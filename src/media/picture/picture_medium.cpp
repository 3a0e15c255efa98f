#include "media/picture/picture_medium.hpp"

#include "media/picture/picture_source.hpp"
#include "media/plan.hpp"

namespace cudagray {
namespace {

class PictureSeeker final : public Seeker {
 public:
  PictureSeeker(PictureFormat format, std::unique_ptr<ByteStream> bytes, const Index& index,
                Reading& reading)
      : format_(std::move(format)),
        bytes_(std::move(bytes)),
        index_(index),
        input_{*bytes_, reading} {}

  void request(std::vector<std::int64_t> frames, bool /*reads_ahead*/) override {
    frames_ = std::move(frames);
    done_ = 0;
  }

  Found next() override {
    const std::int64_t wanted = frames_[done_++];
    for (std::int64_t frame = 0; !first_ && frame < wanted; ++frame) {
      read(frame);
    }
    return read(wanted);
  }

  [[nodiscard]] std::optional<double> share_done() const override {
    return double(next_) / double(index_.size());
  }

 private:
  Found read(std::int64_t wanted) {
    std::optional<DecodedFrame> frame;
    try {
      for (go_near(wanted); next_ <= wanted; ++next_) {
        frame = file_->next();
      }
    } catch (const Damage& damage) {
      input_.damage = damage.what();
      frame.reset();
    }
    const std::optional<std::string> damage = std::exchange(input_.damage, {});
    if (frame && !first_) {
      first_ = frame->without_pixels();
    }
    if (!frame) {
      file_.reset();
    }
    if (frame && !damage) {
      return {frame};
    }
    const std::int64_t page = index_.frames[wanted].packet + 1;
    return {frame, damaged_page(page, index_.size() > 1, damage.value_or(kEndsEarly))};
  }

  void go_near(std::int64_t wanted) {
    const Index::Start& start = index_.starts[start_of(index_, wanted)];
    const bool has_bookmark = start.time != kNoBookmark;
    if (file_ && !has_bookmark && next_ > start.frame && next_ <= wanted) {
      return;
    }
    if (!has_bookmark) {
      file_.reset();
      bytes_->go_to(start.position);
      bytes_->mark();
    }
    if (!file_) {
      file_ = format_.open(input_);
    }
    if (has_bookmark) {
      file_->go_to(start.time);
    }
    next_ = start.frame;
  }

  PictureFormat format_;
  std::unique_ptr<ByteStream> bytes_;
  const Index& index_;
  PictureInput input_;
  std::unique_ptr<PictureFile> file_;
  std::int64_t next_ = 0;  // The frame that it would give.
  std::vector<std::int64_t> frames_;
  std::size_t done_ = 0;
};

class PictureMedium final : public Medium {
 public:
  PictureMedium(const Input& input, std::unique_ptr<ByteStream> bytes, PictureFormat format,
                Reading& reading)
      : input_(input),
        can_seek_(bytes->can_seek()),
        unused_(std::move(bytes)),
        format_(std::move(format)),
        reading_(reading) {}

  std::unique_ptr<Source> play() override {
    return std::make_unique<PictureSource>(format_, open(), reading_, reading_.diagnostics);
  }

  std::optional<Index> index(const IndexEffort& effort) override {
    std::optional<Index> index = can_seek_ ? list_pages() : std::nullopt;
    return !index && can_seek_ && effort.most == Index::Basis::kFrames ? decode_pages()
                                                                       : std::move(index);
  }

  std::unique_ptr<Seeker> seek(const Index& index) override {
    return std::make_unique<PictureSeeker>(format_, open(), index, reading_);
  }

 private:
  std::unique_ptr<ByteStream> open() {
    std::unique_ptr<ByteStream> bytes =
        unused_ ? std::move(unused_) : std::make_unique<ByteStream>(input_, reading_.watchdog);
    bytes->peek(kStartBytes);
    return bytes;
  }

  std::optional<Index> list_pages() try {
    const std::unique_ptr<ByteStream> bytes = open();
    PictureInput input{*bytes, reading_};
    const std::vector<std::int64_t> bookmarks = format_.open(input)->list_pages();
    Index index;
    double time = 0;
    for (const std::int64_t bookmark : bookmarks) {
      const auto page = std::int32_t(index.size());
      index.starts.push_back({.packet = page, .frame = page, .time = bookmark});
      Timing timing = kStillTiming;
      timing.timestamp = std::exchange(time, time + timing.duration);
      index.add_frame(timing, page);
    }
    if (input.damage) {
      index.add_damage(index.size(), damaged_page(index.size() + 1, true, *input.damage));
    }
    return bookmarks.empty() ? std::nullopt : std::optional(std::move(index));
  } catch (const Damage&) {
    return std::nullopt;  // Decoding tells more.
  }

  Index decode_pages() {
    Diagnostics diagnostics;
    PictureSource source(format_, open(), reading_, diagnostics);
    Index index;
    index.summary.basis = Index::Basis::kFrames;
    for (bool goes_on = true; goes_on; reading_.watchdog.check()) {
      const std::optional<DecodedFrame> frame = source.next();
      goes_on = frame.has_value();
      const auto number = std::int32_t(index.size());
      if (frame && (number == 0 || source.file_position() != index.starts.back().position)) {
        index.starts.push_back(
            {.frame = number, .position = source.file_position(), .time = kNoBookmark});
      }
      if (frame) {
        index.add_frame(frame->timing, source.page());
      }
      if (const std::optional<Diagnostics::Note> note = diagnostics.take_damage()) {
        index.add_damage(note->frame, note->cause);
      }
      reading_.watchdog.reset();
    }
    return index;
  }

  const Input& input_;
  bool can_seek_;
  std::unique_ptr<ByteStream> unused_;
  PictureFormat format_;
  Reading& reading_;
};

}  // namespace

std::unique_ptr<Medium> open_pictures(const Input& input, std::unique_ptr<ByteStream> bytes,
                                      PictureFormat format, Reading& reading) {
  return std::make_unique<PictureMedium>(input, std::move(bytes), std::move(format), reading);
}

}  // namespace cudagray
