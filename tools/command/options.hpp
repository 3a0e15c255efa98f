// The command line.
#pragma once

#include <cstdint>

#include "command/numbered_name.hpp"
#include "media/errors.hpp"
#include "media/read_options.hpp"

namespace cudagray {

struct OutputType {
  enum class Kind { kRaw, kNumPy, kPicture, kTiff, kVideo };

  const char* name;
  Kind kind;
  bool holds_16_bits;
};

struct CommandOptions {
  std::string input;
  std::string output;
  bool shows_info = false;  // In the place of an output.
  bool reads_folder = false;
  bool writes_folder = false;  // With a file for each of the input's.
  OutputType type{};
  std::optional<NumberedName> numbered;  // If the output is a picture for each frame.
  std::int64_t most_frames = INT64_MAX;
  bool quiet = false;
  bool verbose = false;
  ReadOptions read;
};

struct UsageError : Failure {
  using Failure::Failure;
};

// Exits after --help and --version.
CommandOptions parse_options(int argc, char** argv);

}  // namespace cudagray
