#include "media/picture/picture_source.hpp"

namespace cudagray {

std::string damaged_page(std::int64_t page, bool has_pages, const std::string& cause) {
  return text_of(page > 1 || has_pages ? text_of("page ", page) : "it",
                 " is truncated or damaged: ", cause);
}

PictureSource::PictureSource(PictureFormat format, std::unique_ptr<ByteStream> bytes,
                             Reading& reading, Diagnostics& diagnostics)
    : format_(std::move(format)),
      bytes_(std::move(bytes)),
      reading_(reading),
      diagnostics_(diagnostics) {}

// A spoiled page keeps the place of those behind it. At the end it would serve nothing.
std::optional<DecodedFrame> PictureSource::next() {
  while (has_next()) {
    std::optional<DecodedFrame> frame = read_page();
    page_ = pages_ - 1;
    const std::optional<std::string> damage = std::exchange(input_.damage, {});
    if (damage) {
      note(pages_, *damage);
    }
    if (frame && (!damage || reading_.options.keep_going || has_next())) {
      Timing& timing = frame->timing;
      timing = timing.duration > 0 ? timing : kStillTiming;
      timing.timestamp = std::exchange(time_, time_ + timing.duration);
      ++frames_;
      return frame;
    }
  }
  return std::nullopt;
}

std::optional<DecodedFrame> PictureSource::read_page() try {
  ++pages_;
  if (!file_ || !file_->has_next()) {
    file_.reset();
    if (pages_ > 1) {  // A single picture is read faster if none of it is kept.
      bytes_->mark();
    }
    file_position_ = bytes_->place();
    file_ = format_.open(input_);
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
bool PictureSource::another_follows() {
  bool has_skipped = false;
  for (; input_.may_repeat; bytes_->skip(1)) {
    const std::string_view head = bytes_->peek(start_.size());
    if (head.starts_with(has_skipped || is_lost_ ? start_ : format_.signature)) {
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

void PictureSource::note(std::int64_t page, const std::string& cause) {
  diagnostics_.note_damage(frames_, damaged_page(page, input_.has_pages, cause));
}

}  // namespace cudagray
