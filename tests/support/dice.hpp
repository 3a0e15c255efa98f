#pragma once

#include <glib.h>

#include <array>
#include <random>
#include <string>

// CUDAGRAY_SEED draws other cases.
inline unsigned chosen_seed() {
  const char* chosen = g_getenv("CUDAGRAY_SEED");
  return chosen != nullptr ? std::stoul(chosen) : 1;
}

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  long between(long least, long most) { return least + long(random_() % (most - least + 1)); }
  bool one_in(int times) { return between(1, times) == 1; }
  template <typename Options>
  auto among(const Options& options) {
    return std::data(options)[between(0, std::ssize(options) - 1)];
  }

  // Mostly the good value; or else one beside it, or one at which some sum wraps.
  long spoiled(long good) {
    if (!one_in(14)) {
      return good;
    }
    return among(std::array<long, 12>{good - 1, good + 1, good - between(1, 64),
                                      good + between(1, 64), -good, 0, -1, G_MAXINT, G_MININT,
                                      good + (1L << 30), good + (1L << 32), G_MINLONG});
  }

 private:
  std::mt19937_64 random_;
};
