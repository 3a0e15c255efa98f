// What a user's name for an input stands for.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "media/descriptor.hpp"

namespace cudagray {

struct Scheme {
  std::string_view name;
  const char* protocols;            // FFmpeg may use these, and no others.
  const char* demuxer = nullptr;    // One that makes its own connections. Otherwise bytes are read.
  const char* transport = nullptr;  // Of RTSP, where the scheme names one.
};

// What tells that a file has changed.
struct Stamp {
  bool operator==(const Stamp&) const = default;

  std::int64_t size = 0;
  std::int64_t modified = 0;  // In nanoseconds.
};

// Throws an OpenFailure.
Stamp stamp_of(const std::filesystem::path& file);

struct Input {
  enum class Kind { kFile, kPipe, kCamera, kUrl };

  // A path, "-" for standard input, or a URL. The name of a file that exists is never a URL.
  // A relative path begins at `base`, or without one at the working directory.
  static Input open(const std::string& name, const std::filesystem::path& base = {});
  // A file that is in memory.
  static Input of(std::shared_ptr<const std::string> contents);

  // As the user gave it, if it is a file that has one.
  [[nodiscard]] std::optional<std::string> file_name() const {
    return kind == Kind::kFile && !contents && name != "-" ? std::optional(name) : std::nullopt;
  }

  Kind kind = Kind::kFile;
  std::string name;  // A path, or a URL as FFmpeg spells it.
  Descriptor file;   // Only a file or a pipe has one.
  Scheme scheme{"", ""};
  std::filesystem::path path{};  // A file's, which holds if the working directory changes.
  std::shared_ptr<const std::string> contents = nullptr;
  Stamp stamp{};  // A file's, when it was opened.
};

}  // namespace cudagray
