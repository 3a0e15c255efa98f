// The part of Container that reads an MP4's or QuickTime file's boxes.
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "reader/container.hpp"

namespace cudagray {
namespace {

struct Box {
  [[nodiscard]] std::uint64_t number(std::uint64_t offset, std::size_t size) const {
    char bytes[8] = {};
    return pread(file, bytes, size, off_t(start + offset)) > 0 ? big_endian({bytes, size}) : 0;
  }

  // Version 1 of a box has times of 64 bits.
  [[nodiscard]] std::size_t time_size() const { return number(0, 1) == 1 ? 8 : 4; }
  // These two are for mvhd and mdhd.
  [[nodiscard]] double ticks_per_second() const { return double(number(4 + 2 * time_size(), 4)); }
  [[nodiscard]] std::uint64_t duration_offset() const { return 8 + 2 * time_size(); }

  template <typename Visit>
  void for_each_child(Visit visit) const {
    char header[16] = {};
    for (std::uint64_t at = start; at < end && pread(file, header, 16, off_t(at)) >= 8;) {
      const bool large = big_endian({header, 4}) == 1;
      const std::uint64_t size = large ? big_endian({header + 8, 8}) : big_endian({header, 4});
      if (size < 8 || size > end - at) {
        return;
      }
      visit(std::string_view(header + 4, 4), Box{file, at + (large ? 16 : 8), at + size});
      at += size;
    }
  }

  // The first of that name, or a box that is not found and has no children.
  [[nodiscard]] Box child(std::string_view wanted) const {
    Box first{file};
    for_each_child([&](std::string_view name, const Box& box) {
      first = !first.found() && name == wanted ? box : first;
    });
    return first;
  }

  [[nodiscard]] bool found() const { return end != 0; }

  int file;
  std::uint64_t start = 0;  // Of what follows its header.
  std::uint64_t end = 0;
};

// How far into the track's media its latest edit begins, in seconds.
double longest_lead_in(const Box& track) {
  const Box edits = track.child("edts").child("elst");
  const std::size_t size = edits.time_size();
  std::uint64_t ticks = 0;
  for (std::uint64_t at = 8; edits.start + at < edits.end; at += 2 * size + 4) {
    const std::uint64_t media_time = edits.number(at + size, size);
    const bool is_empty_edit = media_time >> (8 * size - 1) != 0;
    ticks = std::max(ticks, is_empty_edit ? 0 : media_time);
  }
  return double(ticks) / std::max(track.child("mdia").child("mdhd").ticks_per_second(), 1.0);
}

// qtdemux stops when a frame's time in its media passes the duration of the movie. For a trimmed
// movie that is early by what was trimmed, so it is told of a longer one. Edits still end the
// track.
Container::Patch lengthen(const Box& header, double seconds) {
  const std::size_t size = header.time_size();
  const std::uint64_t duration = header.number(header.duration_offset(), size);
  const double longer = double(duration) + std::ceil(seconds * header.ticks_per_second());
  if (!header.found() || duration == 0 || longer >= std::ldexp(1, int(8 * size - 1))) {
    return {};
  }
  Container::Patch patch{header.start + header.duration_offset(), {}};
  for (std::size_t byte = size; byte-- > 0;) {
    patch.bytes += char(std::uint64_t(longer) >> 8 * byte);
  }
  return patch;
}

}  // namespace

void Container::read_index(int file) {
  Box movie{file};
  Box{file, 0, INT64_MAX}.for_each_child([&](std::string_view name, const Box& box) {
    movie = name == "moov" && !movie.found() ? box : movie;
    // Other bytes may trail a whole file.
    if (name == "mdat" || name == "moov" || name == "moof") {
      declared_size = box.end;
    }
  });
  movie.end = std::min<std::uint64_t>(movie.end, lseek(file, 0, SEEK_END));  // It may be cut short.
  segments_end_early |= movie.child("mvex").found();
  movie.for_each_child([&](std::string_view name, const Box& track) {
    if (name == "trak" && !has_video_track &&
        track.child("mdia").child("minf").child("vmhd").found()) {
      has_video_track = true;
      segments_end_early |= !track.child("edts").child("elst").found();
      patch = lengthen(movie.child("mvhd"), longest_lead_in(track));
    }
  });
}

}  // namespace cudagray
