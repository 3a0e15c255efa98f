#pragma once

#include <vector>

#include "media/input.hpp"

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
  static FileList of(const std::vector<std::string>& names) {
    return {std::vector<ListItem>(names.begin(), names.end())};
  }

  std::vector<ListItem> items;
  bool takes_first_frames = false;  // Of each file, and no others.
  // Files are opened late, when the working directory may be another.
  std::filesystem::path base = [] {
    std::error_code deleted;
    return std::filesystem::current_path(deleted);
  }();
};

}  // namespace cudagray
