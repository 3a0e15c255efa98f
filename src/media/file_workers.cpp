#include "media/file_workers.hpp"

namespace cudagray {

// No file is begun while so many wait to be taken, or so many bytes of their frames.
constexpr std::size_t kFilesAheadForAThread = 4;
constexpr std::size_t kMostBytesAhead = 256 << 20;
constexpr std::size_t kFramesAheadInAFile = 2;
constexpr std::chrono::milliseconds kMoment(40);

FileWorkers::FileWorkers(std::size_t files, Read read,
                         std::function<std::string(std::size_t)> name_of, ReadOptions options,
                         Reading& reading)
    : files_(files),
      read_(std::move(read)),
      name_of_(std::move(name_of)),
      options_(std::move(options)),
      reading_(reading),
      workers_wanted_(std::min<std::size_t>(reading.threads(), files)) {
  options_.n_threads = int(reading.threads() / std::max<std::size_t>(workers_wanted_, 1));
  options_.backend = Backend::kCpu;
  options_.device_id.reset();
  options_.range = Range::kFull;
  options_.selection = {};
  options_.reconnects = false;
  options_.timeout.interrupted = [this] { return is_stopping_.load(); };
}

FileWorkers::~FileWorkers() {
  const std::lock_guard lock(mutex_);
  is_stopping_ = true;
  may_begin_.notify_all();
  for (File& file : begun_) {
    file.has_room.notify_one();
  }
}

std::optional<FileWorkers::Piece> FileWorkers::take() {
  while (workers_.size() < workers_wanted_) {
    workers_.emplace_back(&FileWorkers::work, this);
  }
  std::unique_lock lock(mutex_);
  const auto has_news = [&] {
    return !begun_.empty() && (begun_.front().has_ended || !begun_.front().pieces.empty());
  };
  while (!has_news_.wait_for(lock, kMoment, has_news)) {
    reading_.watchdog.reset();  // Each file has its own.
    reading_.watchdog.check();
  }
  File& file = begun_.front();
  for (const std::string& text : std::exchange(file.warnings, {})) {
    reading_.options.warn(text_of(name_of_(done_), ": ", text));
  }
  if (!file.pieces.empty()) {
    Piece piece = std::move(file.pieces.front());
    file.pieces.pop_front();
    file.has_room.notify_one();
    bytes_ahead_ -= piece.frame ? piece.frame->plane.shape.bytes() : 0;
    return piece;
  }
  const std::exception_ptr failure = file.failure;
  ++done_;
  begun_.pop_front();
  may_begin_.notify_one();
  if (failure) {
    std::rethrow_exception(failure);
  }
  return std::nullopt;
}

void FileWorkers::work() {
  const auto may_begin = [&] {
    return is_stopping_ || (begun_.size() < kFilesAheadForAThread * workers_wanted_ &&
                            bytes_ahead_ < kMostBytesAhead);
  };
  std::unique_lock lock(mutex_);
  while (may_begin_.wait(lock, may_begin), !is_stopping_ && done_ + begun_.size() < files_) {
    const std::size_t number = done_ + begun_.size();
    File& file = begun_.emplace_back();
    may_begin_.notify_one();
    lock.unlock();
    std::exception_ptr failure;
    try {
      ReadOptions options = options_;
      options.warn = [&](const std::string& text) {
        const std::lock_guard own(mutex_);
        file.warnings.push_back(text);
      };
      read_(number, options, [&](Piece piece) { put(file, std::move(piece)); });
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    lock.lock();
    file.failure = std::move(failure);
    file.has_ended = true;
    if (&file == &begun_.front()) {
      has_news_.notify_one();
    }
  }
}

void FileWorkers::put(File& file, Piece piece) {
  std::unique_lock lock(mutex_);
  bytes_ahead_ += piece.frame ? piece.frame->plane.shape.bytes() : 0;
  file.pieces.push_back(std::move(piece));
  if (&file == &begun_.front()) {
    has_news_.notify_one();
  }
  file.has_room.wait(lock,
                     [&] { return is_stopping_ || file.pieces.size() < kFramesAheadInAFile; });
  if (is_stopping_) {
    throw Interrupted();
  }
}

}  // namespace cudagray
