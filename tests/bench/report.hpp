// The benchmark's tables, in Markdown.
#pragma once

#include <array>

#include "bench/measure.hpp"

inline constexpr std::array<Size, 4> kSizes = {
    {{640, 480}, {1920, 1080}, {3840, 2160}, {7680, 4320}}};

// What the scaling tables make of a 4K frame.
inline constexpr Size k4KFrame = {3840, 2160};
inline constexpr std::array<Size, 8> kScaledSizes = {{{1920, 1080},
                                                      {1280, 720},
                                                      {960, 540},
                                                      {2560, 1440},
                                                      {1024, 576},
                                                      {224, 224},
                                                      {640, 640},
                                                      {2501, 1407}}};

using Table = std::vector<std::pair<Size, Column>>;

// `rule` has the cells under the `title`. The sizes follow both.
void print_heading(const char* title, std::string rule, const Table& table);
void print_figures(const char* title, const Table& table);

// A miss is marked, and is no failure: the targets are an H100's.
inline const char* verdict(bool met) { return met ? "" : " MISSED"; }
void print_targets(const Table& times, const Table& memory);
void print_library_targets(const Table& times);
void print_geometry_targets(const Table& times);
void print_scaling_targets(const Table& times);
