#include "media/reader.hpp"

#include "media/open_source.hpp"

namespace cudagray {
namespace {

// A bad network loses packets all the time.
constexpr std::chrono::seconds kWarningInterval(10);
constexpr char kNoMemory[] = "there is not enough memory for its frames";

}  // namespace

Reader::Reader(const Input& input, ReadOptions options)
    : Reader([&](Reading& reading) { return open_source(input, reading); }, std::move(options)) {
  if (input.kind == Input::Kind::kFile && !input.contents && input.name != "-") {
    path_ = input.name;
  }
}

Reader::Reader(const OpenSource& open, ReadOptions options) try
    : reading_{std::move(options)}, converter_(reading_), source_(open(reading_)) {
} catch (const std::bad_alloc&) {
  throw Failure(kNoMemory);
}

std::optional<Frame> Reader::next() try {
  reading_.watchdog.reset();
  reading_.watchdog.resume();
  const std::optional<DecodedFrame> decoded = source_->next();
  if (!decoded && frames_ == 0) {
    throw Failure(reading_.diagnostics.damage_or("it holds no frame"));
  }
  if (!decoded) {
    report_damage_within(INT64_MAX);
    return std::nullopt;
  }
  ++frames_;
  if (tolerates_damage() && damage() && Clock::now() >= next_warning_) {
    next_warning_ = Clock::now() + kWarningInterval;
    report_damage();
  }
  Frame frame = converter_.convert(*decoded);
  frame.path = decoded->path ? decoded->path : path_;
  return frame;
} catch (const std::bad_alloc&) {
  throw Failure(kNoMemory);
}

Frame Reader::first() {
  std::optional<Frame> frame = next();
  report_damage();
  return frame ? std::move(*frame) : throw Failure("it holds no frame");
}

std::optional<std::string> Reader::damage() const {
  return reading_.diagnostics.damage_within(frames_);
}

bool Reader::tolerates_damage() const { return reading_.options.keep_going || source_->is_live(); }

void Reader::report_damage_within(std::int64_t frames) {
  const std::optional<std::string> cause = reading_.diagnostics.damage_within(frames);
  if (cause && !tolerates_damage()) {
    throw Damage(*cause);
  }
  if (cause) {
    reading_.diagnostics.turn_damage_into_warning();
  }
}

}  // namespace cudagray
