#pragma once

#include <algorithm>

#include "support/dice.hpp"

struct SizePair {
  int width, height, to_width, to_height;
};

// Whole factors, which have loops of their own, are as likely as all other pairs together.
inline SizePair random_sizes(Dice& dice, int longest) {
  const auto between = [&](int least, int most) { return int(dice.between(least, most)); };
  if (dice.one_in(2)) {
    const int factor = between(2, 5);
    const int width = between(2, longest / factor);
    const int to_width = dice.one_in(2) ? std::max(width / 4 * 4, 4) : width;
    const int to_height = between(2, 20);
    return {to_width * factor, to_height * factor, to_width, to_height};
  }
  return {between(3, longest), between(3, 60), between(1, dice.one_in(2) ? 20 : longest),
          between(1, 60)};
}
