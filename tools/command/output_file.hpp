// A file that takes its name only when it is whole, so that a failure leaves an older one as it
// was.
#pragma once

#include <filesystem>
#include <optional>

#include "media/descriptor.hpp"
#include "media/errors.hpp"

namespace cudagray {

// Standard output ("-"), a pipe or a device has nothing to lose, and is written directly.
class OutputFile {
 public:
  // Checks that it can be written, and creates nothing yet.
  explicit OutputFile(const std::string& name);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  int descriptor();
  // A draft gets all of the bytes, or none of them.
  void write(std::string_view bytes);
  void close();

  [[nodiscard]] bool is_direct() const { return direct_; }
  [[nodiscard]] bool would_replace() const;
  void commit();
  // Keeps what was written under another name, even on a full disk. Returns that name, or none if
  // there is nothing to keep.
  std::optional<std::string> set_aside();

 private:
  void create_draft();

  std::string name_;
  bool direct_ = false;
  std::filesystem::path target_;  // Where links lead.
  std::filesystem::path draft_;
  Descriptor file_;
  off_t written_ = 0;
};

}  // namespace cudagray
