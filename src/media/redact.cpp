#include "media/redact.hpp"

#include <algorithm>
#include <vector>

namespace cudagray {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// A password may hold any character, and a path may hold an @. A colon tells them apart.
std::size_t length_of_credentials(std::string_view url) {
  const std::size_t last_at = url.rfind('@');
  const bool has_any =
      last_at != kNone && (url.find(':') < last_at || url.find('@') < url.find('/'));
  return has_any ? last_at : 0;
}

// For a URL without its scheme. Cameras also take parameters in the path, as in /user=a&password=b.
std::vector<bool> secret_characters(std::string_view url) {
  std::vector<bool> secret(url.size());
  const auto hide = [&](std::size_t first, std::size_t end) {
    for (; first < end; ++first) {
      secret[first] = true;
    }
  };
  hide(0, length_of_credentials(url));
  const std::size_t fragment = std::min(url.find('#'), url.size());
  hide(fragment + 1, url.size());
  const std::size_t query = std::min(url.find('?'), fragment);
  for (std::size_t first = 0, end = 0; first < fragment; first = end + 1) {
    const std::string_view section = url.substr(0, first > query ? fragment : query);
    end = std::min(section.find('&', first), section.size());
    // A token may come with no name, and then its only = are padding.
    const std::string_view part = url.substr(first, end - first);
    const std::size_t equals = part.substr(0, part.find_last_not_of('=')).find('=');
    hide(equals != kNone ? first + equals + 1 : first > 0 ? first : end, end);
  }
  return secret;
}

}  // namespace

std::string redact(std::string_view text) {
  // One slash is enough, as a URL that has been through a path type has lost the other.
  const std::size_t first = text.find_first_not_of('/', std::min(text.find(":/"), text.size()) + 1);
  const std::size_t end = text.find_last_not_of(")\"") + 1;
  if (first >= end) {
    return std::string(text);
  }
  const std::string_view url = text.substr(first, end - first);
  const std::vector<bool> secret = secret_characters(url);
  std::string shown(text.substr(0, first));
  for (std::size_t at = 0; at < url.size(); ++at) {
    if (!secret[at]) {
      shown += url[at];
    } else if (at == 0 || !secret[at - 1]) {
      shown += "***";
    }
  }
  return shown.append(text.substr(end));
}

}  // namespace cudagray
