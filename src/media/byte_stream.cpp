#include "media/byte_stream.hpp"

#include <sys/stat.h>

#include "media/video/access.hpp"
#include "media/video/log.hpp"

namespace cudagray {

constexpr int kPollMilliseconds = 40;
constexpr std::size_t kPipeBytes = 65536;

ByteStream::ByteStream(const Input& input, Watchdog& watchdog)
    : input_(input), watchdog_(watchdog) {
  if (struct stat status{}; can_seek() && fstat(input.file.get(), &status) == 0) {
    size_ = status.st_size;
  }
  if (input.kind != Input::Kind::kUrl) {
    return;
  }
  const LogCapture log;
  AVIOContext* opened = nullptr;
  if (const int status = open_url(opened, input.name, input.scheme, watchdog); status < 0) {
    watchdog.check();
    throw Failure(log.cause_of(status));
  }
  connection_.reset(opened);
  if (const std::int64_t stated = avio_size(opened); stated > 0) {
    size_ = stated;
  }
}

bool ByteStream::can_seek() const {
  return connection_ ? (connection_->seekable & AVIO_SEEKABLE_NORMAL) != 0
                     : input_.kind == Input::Kind::kFile;
}

std::string ByteStream::url() const {
  std::uint8_t* text = nullptr;
  av_opt_get(connection_.get(), "location", AV_OPT_SEARCH_CHILDREN, &text);
  const std::unique_ptr<void, void (*)(void*)> owner(text, av_free);
  return text != nullptr ? reinterpret_cast<char*>(text) : input_.name;
}

std::size_t ByteStream::read(std::span<char> room) {
  const std::size_t count = connection_ ? read_url(room) : read_file(room);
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
  if (connection_ && position < size_.value_or(INT64_MAX)) {
    if (const std::int64_t status = avio_seek(connection_.get(), position, SEEK_SET); status < 0) {
      watchdog_.check();
      throw Damage("the connection broke: ", log.cause_of(int(status)));
    }
  }
  position_ = position;
}

bool ByteStream::read_more() {
  char piece[kPipeBytes];
  const std::size_t count = read(piece);
  held.append(piece, count);
  watchdog_.reset();
  return count > 0;
}

bool ByteStream::hold(std::size_t count) {
  while (held.size() < count) {
    if (!read_more()) {
      return false;
    }
  }
  return true;
}

}  // namespace cudagray
