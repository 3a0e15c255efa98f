#pragma once

#include <cctype>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "core/text.hpp"

namespace cudagray {

// Its text is the cause alone, for the caller to say what could not be done.
struct Failure : std::runtime_error {
  template <typename... Parts>
  explicit Failure(const Parts&... parts) : std::runtime_error(text_of(parts...)) {}
};

// Frames are lost or spoiled, and the rest have been given. `keep_going` makes this a warning.
struct Damage : Failure {
  using Failure::Failure;
};

// A server cannot be reached, or has fallen silent. It may come back.
struct Outage : Failure {
  using Failure::Failure;
};

// A server does not accept the user's name or password.
struct Refusal : Failure {
  using Failure::Failure;
};

inline constexpr char kNoMemory[] = "there is not enough memory for its frames";
inline constexpr char kHoldsNoFrame[] = "it holds no frame";
inline constexpr char kHasChanged[] = "it has changed since it was indexed";

// The caller's `interrupted` ended a wait.
struct Interrupted : std::exception {};

inline std::string system_cause(int number = errno) {
  std::string cause = number == ENOENT   ? "no such file"
                      : number == EISDIR ? "it is a directory"
                                         : std::generic_category().message(number);
  cause[0] = static_cast<char>(std::tolower(cause[0]));
  return cause;
}

// The input could not even be opened.
struct OpenFailure : Failure {
  using Failure::Failure;
  explicit OpenFailure(int system_error)
      : Failure(system_cause(system_error)), number(system_error) {}
  // Of one file among many.
  OpenFailure(int system_error, const std::string& file)
      : Failure(file, ": ", system_cause(system_error)), number(system_error), name(file) {}

  int number = 0;  // An errno, if the system gave one.
  std::string name;
};

}  // namespace cudagray
