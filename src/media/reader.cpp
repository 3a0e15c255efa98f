#include "media/reader.hpp"

#include "media/picture/picture_stream.hpp"
#include "media/video/probe.hpp"
#include "media/video/video_source.hpp"

namespace cudagray {
namespace {

// A bad network loses packets all the time.
constexpr std::chrono::seconds kWarningInterval(10);

std::unique_ptr<Source> open_source(const Input& input, Reading& reading) {
  if (input.scheme.demuxer != nullptr) {
    return open_video(input, nullptr, demuxer_named(input.scheme.demuxer), reading);
  }
  auto bytes = std::make_unique<ByteStream>(input, reading.watchdog);
  if (!bytes->hold(1)) {
    throw Failure("it is empty");
  }
  if (!PictureStream::has_signature(*bytes)) {
    const Probe probe = probe_format(*bytes);
    const bool is_picture =
        probe.is_sure ? probe.is_picture : Picture::is_known(bytes->held, probe.format == nullptr);
    if (!is_picture && probe.format == nullptr) {
      throw Failure("it is damaged or of an unknown format");
    }
    if (!is_picture) {
      return open_video(input, std::move(bytes), *probe.format, reading);
    }
  }
  return std::make_unique<PictureStream>(input, std::move(bytes));
}

}  // namespace

Reader::Reader(const Input& input, ReadOptions options)
    : Reader([&](Reading& reading) { return open_source(input, reading); }, std::move(options)) {}

Reader::Reader(const OpenSource& open, ReadOptions options)
    : reading_{std::move(options)}, converter_(reading_), source_(open(reading_)) {}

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
  return converter_.convert(*decoded);
} catch (const std::bad_alloc&) {
  throw Failure("there is not enough memory for its frames");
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
