#include "media/folder.hpp"

#include <glib.h>

#include <algorithm>
#include <filesystem>

#include "media/errors.hpp"

namespace cudagray {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEndings[] = {
    ".apng", ".avif", ".avifs", ".bmp",  ".btf", ".dpx", ".exr", ".gif",  ".heic", ".heif",
    ".hif",  ".j2c",  ".j2k",   ".jfif", ".jif", ".jp2", ".jpc", ".jpe",  ".jpeg", ".jpf",
    ".jpg",  ".jpx",  ".jxl",   ".mpo",  ".pam", ".pbm", ".pcx", ".pgm",  ".png",  ".pnm",
    ".ppm",  ".qoi",  ".ras",   ".sgi",  ".tf8", ".tga", ".tif", ".tiff", ".webp"};
constexpr std::size_t kDigitsOfATime = 9;

// Each number follows its length, so that a plain comparison orders them. The decimals of a time in
// seconds are in order as they are. GLib's key for file names would depend on the locale.
std::string natural_key(const std::string& name) {
  constexpr char kDigits[] = "0123456789";
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    std::size_t end = std::min(name.find_first_not_of(kDigits, at), name.size());
    if (end > at) {
      at = std::min(name.find_first_not_of('0', at), end);
      key += {'0', char(end - at)};
      if (end - at >= kDigitsOfATime && name[end] == '.') {
        end = std::min(name.find_first_not_of(kDigits, end + 1), name.size());
      }
    } else {
      ++end;
    }
    key.append(name, at, end - at);
    at = end;
  }
  return key;
}

}  // namespace

std::string folded(const std::string& name) {
  g_autofree gchar* text = g_utf8_validate(name.c_str(), -1, nullptr)
                               ? g_utf8_casefold(name.c_str(), -1)
                               : g_ascii_strdown(name.c_str(), -1);
  return text;
}

std::vector<std::string> pictures_in(const std::string& folder) try {
  std::vector<std::pair<std::string, std::string>> keyed;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path name = folded(entry.path().filename());
    std::error_code broken;  // Such a link is kept, to fail by its name.
    if (!name.native().starts_with('.') &&
        std::ranges::count(kEndings, name.extension().native()) != 0 &&
        (entry.is_regular_file(broken) || broken)) {
      keyed.emplace_back(natural_key(name.stem()), entry.path());
    }
  }
  if (keyed.empty()) {
    throw OpenFailure("it is a folder with no picture of its own");
  }
  std::ranges::sort(keyed);
  std::vector<std::string> paths;
  std::ranges::transform(keyed, std::back_inserter(paths), [](auto& pair) { return pair.second; });
  return paths;
} catch (const fs::filesystem_error& error) {
  throw OpenFailure(error.code().value());
}

}  // namespace cudagray
