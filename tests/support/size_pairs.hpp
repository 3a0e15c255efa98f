#pragma once

#include <algorithm>

#include "support/dice.hpp"
#include "support/frames.hpp"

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

inline Recipe with_random_geometry(Dice& dice, const Frame& frame, Recipe recipe) {
  const auto between = [&](int least, int most) { return int(dice.between(least, most)); };
  if (!dice.one_in(3)) {
    const int x = between(0, frame.width - 1) & (dice.one_in(3) ? -16 : -1);
    const int y = between(0, frame.height - 1);
    recipe.crop = {x, y, between(1, frame.width - x), between(1, frame.height - y)};
  }
  recipe.quarters = dice.one_in(3) ? 0 : between(0, 3);
  recipe.mirror = dice.one_in(3);
  if (dice.one_in(3)) {
    recipe.border = between(0, 255);
  }
  const int longest = dice.one_in(3) ? 9 : 150;
  return dice.one_in(4)
             ? recipe
             : recipe.at(between(1, longest), between(1, longest), dice.among(kScaleMethods));
}
