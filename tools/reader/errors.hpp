#pragma once

#include <glib.h>

#include <cerrno>
#include <stdexcept>

#include "core/text.hpp"

namespace cudagray {

// Its text is the cause alone, for the caller to say what could not be done.
struct Failure : std::runtime_error {
  template <typename... Parts>
  explicit Failure(const Parts&... parts) : std::runtime_error(text_of(parts...)) {}
};

// The caller's `interrupted` ended a wait.
struct Interrupted : std::exception {};

inline std::string system_cause(int number = errno) {
  std::string cause = number == ENOENT   ? "no such file"
                      : number == EISDIR ? "it is a directory"
                                         : g_strerror(number);
  cause[0] = g_ascii_tolower(cause[0]);
  return cause;
}

// The input could not even be opened.
struct OpenFailure : Failure {
  using Failure::Failure;
  explicit OpenFailure(int system_error)
      : Failure(system_cause(system_error)), number(system_error) {}

  int number = 0;  // An errno, if the system gave one.
};

}  // namespace cudagray
