// Owners of what GLib and the system hand out.
#pragma once

#include <glib.h>
#include <unistd.h>

#include <string>
#include <utility>

namespace cudagray {

inline std::string take_text(gchar* text) {
  const std::string copy = text != nullptr ? text : "";
  g_free(text);
  return copy;
}

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor() {
    if (number_ >= 0) {
      close(number_);
    }
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

}  // namespace cudagray
