#include "command/numbered_name.hpp"

#include <glib.h>

#include <charconv>
#include <utility>

#include "command/options.hpp"

namespace cudagray {

namespace fs = std::filesystem;

std::optional<NumberedName> NumberedName::in(const std::string& name) {
  // A width of two digits needs its 0, so that a name from the web, as in a%20dog.png, is no field.
  static GRegex* const field =
      g_regex_new("(%%|%(?:0[0-9]{0,2}|[1-9])?d)", G_REGEX_RAW, {}, nullptr);
  NumberedName numbered;
  numbered.folder_ = name.substr(0, name.rfind('/') + 1);
  // The fields are at the odd places, between the texts.
  g_auto(GStrv) parts = g_regex_split(field, name.c_str() + numbered.folder_.size(), {});
  bool has_number = false;
  for (int index = 0; parts[index] != nullptr; ++index) {
    const std::string_view part = parts[index];
    if (index % 2 == 0 || part == "%%") {
      (has_number ? numbered.after_ : numbered.before_) += index % 2 == 0 ? part : "%";
    } else if (std::exchange(has_number, true)) {
      throw UsageError("OUTPUT can hold one number; write %% for a percent sign");
    } else {
      std::from_chars(part.data() + 1, part.data() + part.size(), numbered.digits_);
    }
  }
  return has_number ? std::optional(numbered) : std::nullopt;
}

std::string NumberedName::with(std::int64_t number) const {
  const std::string text = std::to_string(number);
  return folder_ + before_ + std::string(digits_ - std::min(digits_, text.size()), '0') + text +
         after_;
}

std::vector<fs::path> NumberedName::existing() const {
  std::vector<fs::path> files;
  std::error_code no_folder;
  for (const fs::path& file : fs::directory_iterator(folder_ + ".", no_folder)) {
    const std::string name = file.filename();
    std::int64_t number = -1;
    if (name.size() > before_.size() + after_.size()) {
      std::from_chars(name.data() + before_.size(), name.data() + name.size() - after_.size(),
                      number);
    }
    if (number >= 0 && with(number) == folder_ + name) {
      files.emplace_back(folder_ + name);
    }
  }
  return files;
}

}  // namespace cudagray
