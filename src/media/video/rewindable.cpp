#include "media/video/rewindable.hpp"

#include <glib.h>

#include "media/video/loss_detector.hpp"

namespace cudagray {

constexpr std::size_t kMostInMemory = 8 << 20;

Rewindable::Rewindable(std::unique_ptr<ByteStream> bytes, Watchdog& watchdog)
    : bytes_(std::move(bytes)),
      watchdog_(watchdog),
      is_recording_(!bytes_->can_seek()),
      recorded_(std::ssize(bytes_->held)),
      avio_(make_avio(
          this,
          [](void* self, std::uint8_t* room, int size) {
            return static_cast<Rewindable*>(self)->read(
                {reinterpret_cast<char*>(room), std::size_t(size)});
          },
          nullptr,
          [](void* self, std::int64_t offset, int whence) {
            return static_cast<Rewindable*>(self)->seek(offset, whence);
          })) {
  // Or demuxers would look for an index at the end of an endless stream.
  avio_->seekable = bytes_->can_seek() ? AVIO_SEEKABLE_NORMAL : 0;
}

void Rewindable::leave_unread(std::int64_t position, std::int64_t size) {
  avio_->direct = 1;  // So that a packet is read by itself, and not through the buffer.
  unread_begin_ = position;
  unread_end_ = std::min(position + size, bytes_->size().value_or(0));
}

bool Rewindable::has_passed_hole() {
  const auto ahead = holes_.lower_bound(avio_tell(avio_.get()));
  const bool has_passed = ahead != holes_.begin();
  holes_.erase(holes_.begin(), ahead);
  return has_passed;
}

void Rewindable::check() const {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

int Rewindable::read(std::span<char> room) try {
  const std::string& held = bytes_->held;
  ssize_t count = 0;
  if (position_ >= unread_begin_ && position_ < unread_end_) {
    count = std::min(std::ssize(room), unread_end_ - position_);
  } else if (position_ < std::ssize(held)) {
    count = ssize_t(held.copy(room.data(), room.size(), position_));
  } else if (position_ < recorded_) {
    count = pread(spill_.get(), room.data(), room.size(), position_ - std::ssize(held));
  } else if (!failure_) {
    count = ssize_t(read_on(room));
  }
  if (count < 0) {
    throw Failure(system_cause());
  }
  if (looks_for_holes_) {
    for (const std::size_t end : ends_of_zeros({room.data(), std::size_t(count)})) {
      holes_.insert(position_ + std::int64_t(end));
    }
  }
  position_ += count;
  return count > 0 ? int(count) : AVERROR_EOF;
} catch (const std::exception&) {
  failure_ = std::current_exception();
  return AVERROR_EOF;
}

std::size_t Rewindable::read_on(std::span<char> room) {
  if (bytes_->can_seek() && position_ != bytes_->position()) {
    bytes_->seek(position_);
  }
  for (;;) {
    const std::size_t to_skip = position_ - bytes_->position();
    const std::size_t count =
        bytes_->read(to_skip > 0 ? room.first(std::min(to_skip, room.size())) : room);
    if (is_recording_) {
      record({room.data(), count});
      watchdog_.reset();  // No frame can come before the index has.
    }
    if (to_skip == 0 || count == 0) {
      return count;
    }
  }
}

void Rewindable::record(std::string_view piece) {
  if (!spill_ && bytes_->held.size() + piece.size() <= kMostInMemory) {
    bytes_->held += piece;
  } else {
    if (g_autofree gchar* path = nullptr; !spill_) {
      spill_ = Descriptor(g_file_open_tmp(nullptr, &path, nullptr));
      if (spill_) {
        unlink(path);
      }
    }
    if (!spill_ || !write_all(spill_.get(), piece)) {
      throw Failure("this kind of video needs a copy in ", g_get_tmp_dir(),
                    " to be read in one pass: ", system_cause());
    }
  }
  recorded_ += std::ssize(piece);
}

std::int64_t Rewindable::seek(std::int64_t offset, int whence) {
  if ((whence & AVSEEK_SIZE) != 0) {
    return bytes_->size().value_or(AVERROR(ENOSYS));
  }
  const bool is_gone = offset < bytes_->position() && recorded_ < bytes_->position();
  if ((whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0 || (is_gone && !bytes_->can_seek())) {
    return AVERROR(ESPIPE);
  }
  return position_ = offset;
}

}  // namespace cudagray
