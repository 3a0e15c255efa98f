// What is known of a source's frames before any is asked for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "media/frame.hpp"

namespace cudagray {

// Frames are numbered as they are shown, and packets as they are stored. A picture's packet is its
// page, and that of a list's frame is its file.
struct Index {
  // What it was made from. Each is slower and surer than the one before.
  enum class Basis { kTable, kPackets, kFrames };

  struct Entry {
    double timestamp;
    std::int32_t packet;
    std::uint32_t checksum : 31;  // Of the pixels with kFrames, or of the stamp of a list's file.
    std::uint32_t is_key : 1;
  };

  static constexpr std::int32_t kNoFrame = -1;  // As of a second field.
  static constexpr std::int32_t kHidden = -2;   // By an edit list.

  struct Packet {
    std::uint32_t fingerprint;
    std::int32_t frame;
  };

  // Where decoding can begin. The first is the source's beginning, for a new decoder.
  struct Start {
    std::int32_t packet = 0;
    std::int32_t frame = 0;   // The first that comes out right.
    std::int32_t anchor = 0;  // The packet, this or an earlier one, that the next two find.
    std::int64_t position = 0;
    std::int64_t time = 0;  // For a page, its reader's bookmark.
  };

  // Checksums of the headers that hold at the first keyframe, or 0.
  struct Headers {
    std::uint32_t sequence = 0;
    std::uint32_t parameters = 0;
    std::uint32_t orientation = 0;
  };

  struct Summary {
    Basis basis = Basis::kPackets;
    bool is_whole = true;  // Or more frames follow.
    double duration = 0;
    double frame_rate = 0;  // The stated one.
    double tick = 0;
    Headers headers{};
    std::int64_t first_damaged = 0;  // These two count frames, and hold if there is `damage`.
    std::int64_t last_damaged = 0;
  };

  [[nodiscard]] std::int64_t size() const { return std::ssize(frames); }
  [[nodiscard]] Timing timing_of(std::int64_t frame) const;
  // The stated rate if the frames keep to it, or else their mean one.
  [[nodiscard]] double fps() const;
  // The frame that is on show. None before the first, and from the end of the last.
  [[nodiscard]] std::optional<std::int64_t> frame_at(double seconds) const;
  // Throws std::out_of_range in place of none.
  [[nodiscard]] std::int64_t require_frame_at(double seconds) const;
  [[nodiscard]] std::vector<double> timestamps() const;

  void add_frame(const Timing& timing, std::int64_t packet, std::uint32_t checksum = 0);
  void add_damage(std::int64_t frame, const std::string& cause);

  // For another process of the same build. `load` gives none for the bytes of any other.
  [[nodiscard]] std::string save() const;
  static std::optional<Index> load(std::string_view bytes);

  Summary summary;
  std::vector<Entry> frames;
  std::vector<Packet> packets;
  std::vector<Start> starts;
  std::vector<std::int32_t> damaged_packets;  // Rising.
  std::string damage;                         // The first that was found, or empty.
};

// Decoding has contradicted what the headers or the tables foretold. A surer way is needed.
struct WrongIndex : std::exception {};

// Never 0.
std::uint32_t checksum_of(std::string_view bytes, std::uint32_t before = 0);

template <typename... Numbers>
std::uint32_t checksum_of_numbers(Numbers... numbers) {
  const std::int64_t all[] = {std::int64_t(numbers)...};
  return checksum_of({reinterpret_cast<const char*>(all), sizeof all});
}

}  // namespace cudagray
