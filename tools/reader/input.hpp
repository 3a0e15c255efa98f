// What a user's name for an input stands for.
#pragma once

#include <string_view>

#include "reader/owners.hpp"

namespace cudagray {

struct Input {
  enum class Kind { kFile, kPipe, kCamera, kStream, kPipeline };

  // A path, "-" for standard input, or a URI. The name of a file that exists is never a URI.
  static Input open(const std::string& name);
  // An empty file without a name, which goes when this does.
  static Input temporary();

  // The same file as a stream, whose URI is its real path.
  [[nodiscard]] Input by_its_own_uri() const;

  // Only a stream's holds any of the user's text.
  [[nodiscard]] std::string uri() const;
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(file.get()); }

  Kind kind;
  Descriptor file;   // Only a file or a pipe has one.
  std::string name;  // A camera's path, a stream's URI, or a pipeline in gst-launch's syntax.
};

// Returns false, with errno set, if the file does not take it all.
bool write_all(int file, std::string_view bytes);

}  // namespace cudagray
