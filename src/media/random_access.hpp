// Any frames of a file, a URL or a folder, by their numbers.
#pragma once

#include "media/description.hpp"
#include "media/file_list.hpp"

namespace cudagray {

struct Cursor;

// Any threads may use it at once, and so may a forked child. It opens its source only for a call,
// but the process keeps a few open for the calls that may follow. Its calls throw as a Reader's do.
class RandomAccess {
 public:
  // Of one file, or with `is_folder` of any number. They are only checked to be there.
  RandomAccess(FileList files, bool is_folder, ReadOptions options);
  ~RandomAccess();
  RandomAccess(const RandomAccess&) = delete;
  RandomAccess& operator=(const RandomAccess&) = delete;

  // It has a frame at least. If decoding contradicts it, a later call gives a surer one.
  std::shared_ptr<const Index> index();
  Description description();
  // In any order, and with repeats. One that is not in the index is a std::out_of_range, and a
  // damaged one a Damage, unless the options keep going and it can be decoded. There must be one.
  Batch read(std::span<const std::int64_t> frames);
  // Closes what is open. The next call opens it again.
  void close();

  // What is known of the source, for a copy in another process.
  struct Knowledge {
    std::optional<Stamp> stamp;
    std::shared_ptr<const Index> index;
  };
  [[nodiscard]] Knowledge knowledge() const;
  void adopt(const Knowledge& knowledge);

 private:
  [[nodiscard]] std::unique_ptr<Cursor> open() const;
  void check_stamp();
  std::shared_ptr<const Index> index(Index::Basis least);
  Batch read(Cursor& cursor, std::span<const std::int64_t> frames,
             const std::vector<std::size_t>& places, bool reads_ahead);

  std::shared_ptr<const FileList> files_;
  bool is_folder_;
  ReadOptions options_;
  std::filesystem::path path_;  // If it is one file.

  // These are under the cache's lock.
  Knowledge known_;
  std::optional<Description> description_;
  pid_t indexing_process_ = 0;
  std::int64_t last_frame_ = INT64_MAX;
};

}  // namespace cudagray
