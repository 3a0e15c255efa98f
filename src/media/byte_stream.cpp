#include "media/byte_stream.hpp"

#include <sys/stat.h>

#include "core/limits.hpp"
#include "media/video/access.hpp"
#include "media/video/log.hpp"

namespace cudagray {

constexpr int kPollMilliseconds = 40;
constexpr std::size_t kPipeBytes = 65536;
constexpr char kTooLong[] = "a picture's file may have at most 2 GiB";

ByteStream::ByteStream(const Input& input, Watchdog& watchdog)
    : input_(input), watchdog_(watchdog) {
  if (input.contents) {
    size_ = input.contents->size();
  } else if (struct stat status{}; can_seek() && fstat(input.file.get(), &status) == 0) {
    size_ = status.st_size;
  }
  if (input.kind != Input::Kind::kUrl) {
    return;
  }
  const LogCapture log;
  AVIOContext* opened = nullptr;
  if (const int status = open_url(opened, input.name, input.scheme, watchdog); status < 0) {
    watchdog.check();
    fail_to_connect(status, log.cause_of(status));
  }
  connection_.reset(opened);
  if (const std::int64_t stated = avio_size(opened); stated > 0) {
    size_ = stated;
  }
}

bool ByteStream::can_seek() const {
  return holds_all_ || (connection_ ? (connection_->seekable & AVIO_SEEKABLE_NORMAL) != 0
                                    : input_.kind == Input::Kind::kFile);
}

std::string ByteStream::url() const {
  std::uint8_t* text = nullptr;
  av_opt_get(connection_.get(), "location", AV_OPT_SEARCH_CHILDREN, &text);
  const std::unique_ptr<void, void (*)(void*)> owner(text, av_free);
  return text != nullptr ? reinterpret_cast<char*>(text) : input_.name;
}

std::size_t ByteStream::read(std::span<char> room) {
  const std::string* const memory = holds_all_ ? &held : input_.contents.get();
  const std::size_t count =
      memory != nullptr
          ? memory->copy(room.data(), room.size(), std::min(position_, std::ssize(*memory)))
      : connection_ ? read_url(room)
                    : read_file(room);
  position_ += std::int64_t(count);
  return count;
}

// Never by a file's own offset, which a forked process shares.
std::size_t ByteStream::read_file(std::span<char> room) {
  pollfd file{input_.file.get(), POLLIN, 0};
  for (;; watchdog_.check()) {
    if (can_seek()) {
      watchdog_.reset();  // A file has an end, so one that is still being read is not silent.
    } else if (poll(&file, 1, kPollMilliseconds) <= 0) {
      continue;
    }
    const ssize_t count = can_seek() ? pread(file.fd, room.data(), room.size(), position_)
                                     : ::read(file.fd, room.data(), room.size());
    if (count == 0 && position_ < size_.value_or(0)) {
      throw Damage("the file has shrunk since it was opened");
    }
    if (count >= 0) {
      return count;
    }
    if (errno != EINTR && errno != EAGAIN) {
      throw Failure(system_cause());
    }
  }
}

std::size_t ByteStream::read_url(std::span<char> room) {
  if (position_ != avio_tell(connection_.get())) {
    return 0;  // A seek has gone past the end.
  }
  const LogCapture log;
  const int count = avio_read_partial(
      connection_.get(), reinterpret_cast<std::uint8_t*>(room.data()), int(room.size()));
  if (count <= 0) {
    watchdog_.check();
  }
  if (count <= 0 && size_ && position_ < *size_) {
    throw Damage("the connection ended after ", position_, " of its ", *size_, " bytes");
  }
  if (size_) {
    size_ = std::max(*size_, position_ + count);  // A gzip body unpacks to more than that.
  }
  return std::max(count, 0);  // Without a size, a broken connection looks like any other end.
}

void ByteStream::seek(std::int64_t position) {
  const LogCapture log;
  // A server would refuse a range past the end.
  if (connection_ && !holds_all_ && position < size_.value_or(INT64_MAX)) {
    if (const std::int64_t status = avio_seek(connection_.get(), position, SEEK_SET); status < 0) {
      watchdog_.check();
      throw Damage("the connection broke: ", log.cause_of(int(status)));
    }
  }
  position_ = position;
}

void ByteStream::go_to(std::int64_t position) {
  const std::int64_t start = position_ - std::ssize(held);
  if (position >= start && position <= position_) {
    skipped_ = position - start;
  } else {
    held.clear();
    skipped_ = 0;
    seek(position);
  }
}

std::string_view ByteStream::peek(std::size_t count) {
  while (held.size() - skipped_ < count) {
    if ((is_marked_ ? held.size() : std::size_t(position_)) > kMostFrameBytes) {
      throw Failure(kTooLong);
    }
    char piece[kPipeBytes];
    const std::size_t size = read(piece);
    held.erase(0, is_marked_ ? 0 : std::exchange(skipped_, 0)).append(piece, size);
    watchdog_.reset();
    watchdog_.check();
    if (size == 0) {
      break;
    }
  }
  return std::string_view(held).substr(skipped_);
}

std::string_view ByteStream::whole() {
  if (std::cmp_greater(size_.value_or(0), kMostFrameBytes)) {
    throw Failure(kTooLong);
  }
  held.reserve(size_.value_or(0));
  return peek(SIZE_MAX);
}

std::int64_t ByteStream::make_seekable() {
  if (input_.kind != Input::Kind::kFile) {
    size_ = whole().size();
    holds_all_ = true;
  }
  return size_.value_or(0);
}

std::size_t ByteStream::read_at(std::int64_t position, std::span<char> room) {
  std::size_t count =
      position < std::ssize(held) ? held.copy(room.data(), room.size(), position) : 0;
  seek(position + std::int64_t(count));
  for (std::size_t more = 1; count < room.size() && more > 0; count += more) {
    more = read(room.subspan(count));
  }
  return count;
}

}  // namespace cudagray
