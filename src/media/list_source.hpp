// Many files as one source.
#pragma once

#include "media/reader.hpp"

namespace cudagray {

// A name as `Input::open` takes it, or a file's contents and what messages call them.
struct ListItem {
  explicit ListItem(std::string text, std::shared_ptr<const std::string> bytes = nullptr)
      : name(std::move(text)), contents(std::move(bytes)) {}

  [[nodiscard]] Input open(const std::filesystem::path& base = {}) const {
    return contents ? Input::of(contents) : Input::open(name, base);
  }

  std::string name;
  std::shared_ptr<const std::string> contents;
};

struct FileList {
  std::vector<ListItem> items;
  bool takes_first_frames = false;  // Of each file, and no others.
  // Files are opened late, when the working directory may be another.
  std::filesystem::path base = [] {
    std::error_code deleted;
    return std::filesystem::current_path(deleted);
  }();
};

// Gives the files' frames in order, and decodes them ahead on the CPU, a file to a thread. A bad
// file is a Failure in its turn. `keep_going` makes that a warning, unless first frames are taken.
std::unique_ptr<Reader> read_list(FileList list, const ReadOptions& options);

}  // namespace cudagray
