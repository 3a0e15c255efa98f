#include "media/picture/picture_source.hpp"

namespace cudagray {
namespace {

constexpr double kStillsPerSecond = 25;
constexpr std::string_view kPadding("\0\n\r ", 4);  // Cameras pad their frames with zeros.

class PictureSource final : public Source {
 public:
  PictureSource(std::function<OpenPictureFile> open, std::string_view signature,
                std::unique_ptr<ByteStream> bytes, Reading& reading)
      : open_(std::move(open)),
        signature_(signature),
        bytes_(std::move(bytes)),
        reading_(reading) {}

  // A spoiled page keeps the place of those behind it. At the end it would serve nothing.
  std::optional<DecodedFrame> next() override {
    while (has_next()) {
      std::optional<DecodedFrame> frame = read_page();
      const std::optional<std::string> damage = std::exchange(input_.damage, {});
      if (damage) {
        note(pages_, *damage);
      }
      if (frame && (!damage || reading_.options.keep_going || has_next())) {
        Timing& timing = frame->timing;
        timing = timing.duration > 0 ? timing : Timing{{}, 1 / kStillsPerSecond, kStillsPerSecond};
        timing.timestamp = std::exchange(time_, time_ + timing.duration);
        ++frames_;
        return frame;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool may_be_endless() const override { return !bytes_->size(); }

 private:
  bool has_next() { return pages_ == 0 || (file_ && file_->has_next()) || another_follows(); }

  std::optional<DecodedFrame> read_page() try {
    ++pages_;
    if (!file_ || !file_->has_next()) {
      file_.reset();
      if (pages_ > 1) {  // A single picture is read faster if none of it is kept.
        bytes_->mark();
      }
      file_ = open_(input_);
    }
    return file_->next();
  } catch (const Damage& damage) {
    input_.damage = damage.what();
    file_.reset();
    input_.may_repeat = input_.may_repeat && pages_ > 1;
    if (input_.may_repeat) {  // It may have been cut, and have taken some of the next for its own.
      bytes_->back_to_mark();
      bytes_->skip(1);
      is_lost_ = true;
    }
    return std::nullopt;
  } catch (const Failure& failure) {
    throw Failure(pages_ > 1 ? text_of("page ", pages_, ": ") : "", failure.what());
  }

  // What trails a single picture is no part of it. In a stream, it is what is left of a lost one.
  // Among such bytes a signature alone could be chance, or a thumbnail's.
  bool another_follows() {
    bool has_skipped = false;
    for (; input_.may_repeat; bytes_->skip(1)) {
      const std::string_view head = bytes_->peek(start_.size());
      if (head.starts_with(has_skipped || is_lost_ ? start_ : signature_)) {
        if (has_skipped && !is_lost_) {
          note(++pages_, "its start is missing");
        }
        is_lost_ = false;
        return true;
      }
      has_skipped = has_skipped || head.find_first_of(kPadding) != 0;
      input_.may_repeat = !head.empty() && (pages_ > 1 || !has_skipped);
    }
    return false;
  }

  void note(std::int64_t page, const std::string& cause) {
    const std::string what = page > 1 || input_.has_pages ? text_of("page ", page) : "it";
    reading_.diagnostics.note_damage(frames_, text_of(what, " is truncated or damaged: ", cause));
  }

  std::function<OpenPictureFile> open_;
  std::string signature_;
  std::unique_ptr<ByteStream> bytes_;
  const std::string start_{bytes_->peek(0).substr(0, 4)};  // Of the first file.
  Reading& reading_;
  PictureInput input_{*bytes_, reading_};
  std::unique_ptr<PictureFile> file_;
  std::int64_t pages_ = 0;
  std::int64_t frames_ = 0;
  bool is_lost_ = false;  // The last file.
  double time_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_pictures(std::function<OpenPictureFile> open,
                                      std::string_view signature, std::unique_ptr<ByteStream> bytes,
                                      Reading& reading) {
  return std::make_unique<PictureSource>(std::move(open), signature, std::move(bytes), reading);
}

}  // namespace cudagray
