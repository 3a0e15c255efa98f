// The benchmark's tables, in Markdown.
#pragma once

#include <array>

#include "bench/measure.hpp"

inline constexpr std::array<Size, 4> kSizes = {
    {{640, 480}, {1920, 1080}, {3840, 2160}, {7680, 4320}}};

using Table = std::array<Column, kSizes.size()>;

void print_figures(const char* title, const Table& table);

// A miss is marked, and is no failure: the targets are an H100's.
void print_targets(const Table& times, const Table& memory);
