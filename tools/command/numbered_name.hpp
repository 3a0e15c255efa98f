// The name of a sequence of pictures, as in frame%05d.png.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cudagray {

class NumberedName {
 public:
  // None for the name of one file. Throws if it has more than one number.
  static std::optional<NumberedName> in(const std::string& name);

  [[nodiscard]] std::string with(std::int64_t number) const;
  // The files that have such a name now.
  [[nodiscard]] std::vector<std::filesystem::path> existing() const;

 private:
  std::string folder_;  // With its slash, or empty.
  std::string before_;
  std::size_t digits_ = 0;
  std::string after_;
};

}  // namespace cudagray
