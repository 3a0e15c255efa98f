#include "media/index.hpp"

#include <libdeflate.h>

#include <cmath>
#include <cstring>

#include "core/text.hpp"

namespace cudagray {
namespace {

// No other build need lay an index out in the same way, or find the same frames.
const std::string& build_name() {
  static const std::string name = text_of("cudagray " VERSION " ", sizeof(Index::Summary), "\n");
  return name;
}

void put(std::string& bytes, const auto& items) {
  const std::span span(items);
  const std::uint64_t count = span.size();
  bytes.append(reinterpret_cast<const char*>(&count), sizeof count);
  bytes.append(reinterpret_cast<const char*>(span.data()), span.size_bytes());
}

bool take(std::string_view& bytes, auto& items) {
  std::uint64_t count = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&count), sizeof count));
  if (count > bytes.size() / sizeof items[0]) {
    return false;
  }
  items.resize(count);
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(items.data()), count * sizeof items[0]));
  return true;
}

}  // namespace

Timing Index::timing_of(std::int64_t frame) const {
  const Entry& entry = frames[frame];
  const double end = frame + 1 < size() ? frames[frame + 1].timestamp : summary.duration;
  return {entry.timestamp, end - entry.timestamp, summary.frame_rate, summary.tick,
          entry.is_key != 0};
}

double Index::fps() const {
  const double rate = summary.frame_rate;
  const bool is_kept = std::abs(frames.back().timestamp * rate - double(size() - 1)) < 0.5;
  return rate > 0 && is_kept ? rate : double(size()) / summary.duration;
}

std::optional<std::int64_t> Index::frame_at(double seconds) const {
  const double time = seconds + timing_of(0).tolerance();
  if (std::isnan(time) || time < 0 || seconds >= summary.duration - Timing{}.tolerance()) {
    return std::nullopt;
  }
  return std::ranges::upper_bound(frames, time, {}, &Entry::timestamp) - frames.begin() - 1;
}

std::int64_t Index::require_frame_at(double seconds) const {
  const std::optional<std::int64_t> frame = frame_at(seconds);
  return frame ? *frame
               : throw std::out_of_range(text_of("no frame is on show at ", seconds,
                                                 " s, as they last from 0 to ", summary.duration,
                                                 " s"));
}

std::vector<double> Index::timestamps() const {
  std::vector<double> all(frames.size());
  std::ranges::transform(frames, all.begin(), &Entry::timestamp);
  return all;
}

void Index::add_frame(const Timing& timing, std::int64_t packet, std::uint32_t checksum) {
  if (frames.empty()) {
    summary.frame_rate = timing.frame_rate;
    summary.tick = timing.tick;
  }
  frames.push_back(
      {timing.timestamp.value_or(0), std::int32_t(packet), checksum & INT32_MAX, timing.is_key});
  summary.duration = frames.back().timestamp + timing.duration;
}

void Index::add_damage(std::int64_t frame, const std::string& cause) {
  if (damage.empty() || frame < summary.first_damaged) {
    damage = cause;
    summary.first_damaged = frame;
  }
  summary.last_damaged = std::max(summary.last_damaged, frame);
}

std::string Index::save() const {
  std::string bytes = build_name();
  put(bytes, std::array{summary});
  put(bytes, frames);
  put(bytes, packets);
  put(bytes, starts);
  put(bytes, damaged_packets);
  put(bytes, damage);
  return bytes;
}

std::optional<Index> Index::load(std::string_view bytes) {
  if (!bytes.starts_with(build_name())) {
    return std::nullopt;
  }
  bytes.remove_prefix(build_name().size());
  Index index;
  std::vector<Summary> summary;
  if (take(bytes, summary) && take(bytes, index.frames) && take(bytes, index.packets) &&
      take(bytes, index.starts) && take(bytes, index.damaged_packets) &&
      take(bytes, index.damage) && summary.size() == 1) {
    index.summary = summary.front();
    return index;
  }
  return std::nullopt;
}

std::uint32_t checksum_of(std::string_view bytes, std::uint32_t before) {
  return std::max(libdeflate_crc32(before, bytes.data(), bytes.size()), 1U);
}

}  // namespace cudagray
