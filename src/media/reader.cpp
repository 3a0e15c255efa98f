#include "media/reader.hpp"

#include <cmath>

#include "media/open_medium.hpp"
#include "media/reconnect.hpp"

namespace cudagray {
namespace {

// A bad network loses packets all the time.
constexpr std::chrono::seconds kWarningInterval(10);

ReadOptions suited_to(const Input& input, ReadOptions options) {
  options.reconnects &= input.kind == Input::Kind::kUrl || input.kind == Input::Kind::kCamera;
  return options;
}

}  // namespace

Reader::Reader(const Input& input, ReadOptions options)
    : Reader([&input](Reading& reading) { return open_medium(input, reading); },
             suited_to(input, std::move(options))) {
  path_ = input.file_name();
}

Reader::Reader(const OpenMedium& open, ReadOptions options) try
    : reading_{std::move(options)},
      converter_(reading_),
      selector_(reading_.options.reconnects ? reconnecting(open, reading_) : open(reading_),
                reading_) {
} catch (const std::bad_alloc&) {
  throw Failure(kNoMemory);
}

std::optional<DecodedFrame> Reader::decode() {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  reading_.watchdog.reset();
  reading_.watchdog.resume();
  std::optional<DecodedFrame> decoded = selector_.next();
  if (!decoded) {
    report_damage();
    return std::nullopt;
  }
  if (tolerates_damage() && damage() && Clock::now() >= next_warning_) {
    next_warning_ = Clock::now() + kWarningInterval;
    report_damage();
  }
  decoded->path = decoded->path ? decoded->path : path_;
  return decoded;
}

std::optional<Frame> Reader::next() try {
  const std::optional<DecodedFrame> decoded = decode();
  return decoded ? std::optional(converter_.convert(*decoded, selector_.first())) : std::nullopt;
} catch (const std::bad_alloc&) {
  throw Failure(kNoMemory);
}

std::optional<Batch> Reader::next(std::size_t count) {
  Batch batch;
  try {
    for (std::optional<DecodedFrame> decoded;
         batch.indices.size() < count && (decoded = decode());) {
      if (batch.indices.empty()) {
        batch.first = converter_.take_block(*decoded, selector_.first(), count);
      }
      batch.transforms.push_back(converter_.convert(*decoded, batch.place(batch.indices.size())));
      batch.timestamps.push_back(decoded->timing.timestamp.value_or(NAN));
      batch.indices.push_back(decoded->index);
    }
  } catch (const std::bad_alloc&) {
    failure_ = std::make_exception_ptr(Failure(kNoMemory));
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
  if (batch.indices.empty() && failure_) {
    std::rethrow_exception(failure_);
  }
  converter_.finish_block();
  return batch.indices.empty() ? std::nullopt : std::optional(std::move(batch));
}

Frame Reader::first() {
  std::optional<Frame> frame = next();
  report_damage();
  return frame ? std::move(*frame) : throw Failure(kHoldsNoFrame);
}

std::optional<std::string> Reader::damage() const {
  return reading_.diagnostics.damage_within(selector_.reach());
}

bool Reader::tolerates_damage() const { return reading_.options.keep_going || selector_.is_live(); }

void Reader::report_damage() {
  const std::optional<std::string> cause = damage();
  if (cause && !tolerates_damage()) {
    throw Damage(*cause);
  }
  if (cause) {
    reading_.diagnostics.take_damage();
    reading_.options.warn(*cause);
  }
}

}  // namespace cudagray
