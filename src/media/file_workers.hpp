// Reads many files at once, and gives their frames in order.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "media/source.hpp"

namespace cudagray {

class FileWorkers {
 public:
  struct Piece {
    std::optional<Frame> frame;
    std::optional<std::string> damage = std::nullopt;
  };

  // It waits while the file is far enough ahead, and throws Interrupted when the work is to stop.
  using Put = std::function<void(Piece)>;
  // For one file, on a worker's thread, with options that suit that.
  using Read = std::function<void(std::size_t file, const ReadOptions&, const Put&)>;

  // `name_of` is for warnings, which go to `reading`. That must outlive this.
  FileWorkers(std::size_t files, Read read, std::function<std::string(std::size_t)> name_of,
              ReadOptions options, Reading& reading);
  ~FileWorkers();
  FileWorkers(const FileWorkers&) = delete;
  FileWorkers& operator=(const FileWorkers&) = delete;

  // The next piece of `file()`. At its end it gives none, or throws what reading it threw, and goes
  // on to the next file.
  std::optional<Piece> take();
  [[nodiscard]] std::size_t file() const { return done_; }

 private:
  struct File {
    std::deque<Piece> pieces;
    std::vector<std::string> warnings;
    std::exception_ptr failure;
    bool has_ended = false;
    std::condition_variable has_room;
  };

  void work();
  void put(File& file, Piece piece);

  std::size_t files_;
  Read read_;
  std::function<std::string(std::size_t)> name_of_;
  ReadOptions options_;
  Reading& reading_;
  std::size_t workers_wanted_;

  std::mutex mutex_;
  std::condition_variable has_news_;
  std::condition_variable may_begin_;
  std::size_t done_ = 0;
  std::deque<File> begun_;  // Those that follow the done ones.
  std::size_t bytes_ahead_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::vector<std::jthread> workers_;  // Last, so that they are joined first.
};

}  // namespace cudagray
