// pixel/scale.hpp on whole vectors. Highway includes this file again for each instruction set.
#include "cpu/scaler.hpp"

#include <cstring>
#include <utility>

#include "cpu/rows.hpp"
#include "pixel/write.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/scaler.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

#include "cpu/scale-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudagray::HWY_NAMESPACE {
namespace {

// The work for one band. `Gray` is a byte or a word, as the output's samples are.
template <typename Gray>
struct Band {
  Scaler& memory;
  const Conversion& conversion;
  const InputImage& in;
  OutputPlane out;
  RowRange rows;
  Axis across{conversion.in.width, conversion.out.width};
  Axis down{conversion.in.height, conversion.out.height};
  Gray* row = reinterpret_cast<Gray*>(memory.row.data());

  // Calls `use` for each batch of these rows, of a grey picture as wide as the input.
  void for_each_batch(int height, RowRange all, auto use) const {
    Conversion to_gray = conversion;
    to_gray.out = {conversion.out.format, conversion.in.width, height};
    const auto stride = static_cast<std::ptrdiff_t>(round_up(to_gray.out.shape().row_bytes(), 64));
    for (int top = all.begin; top < all.end; top += Scaler::kBatchRows) {
      const RowRange batch{top, std::min(top + Scaler::kBatchRows, all.end)};
      const OutputPlane gray{reinterpret_cast<std::uint8_t*>(memory.batch.data()),
                             stride,
                             {conversion.in.width, batch.count(), sizeof(Gray)}};
      convert_rows(to_gray, in, gray, batch);
      use(gray, batch);
    }
  }

  void write_row(int y) const {
    std::uint8_t* to = out.row(y - rows.begin);
    if (SampleWriter(conversion.out).limited && sizeof(Gray) == 1) {
      std::transform(row, row + out.shape.width, to, SampleWriter::to_limited);
    } else {
      std::memcpy(to, row, out.shape.row_bytes());
    }
  }

  // Only the rows that are taken turn grey, and each of those once.
  void pick_nearest() const {
    const int height = std::min(conversion.in.height, conversion.out.height);
    const Axis taken(height, conversion.out.height);
    int y = rows.begin;
    for_each_batch(height, {taken.edge(y).pixel, taken.edge(rows.end - 1).pixel + 1},
                   [&](InputPlane gray, RowRange batch) HWY_ATTR {
                     for (int from = batch.begin; from < batch.end; ++from) {
                       pick(reinterpret_cast<const Gray*>(gray.row(from - batch.begin)),
                            memory.edge_pixels.data(), out.shape.width, row);
                       for (; y < rows.end && taken.edge(y).pixel == from; ++y) {
                         write_row(y);
                       }
                     }
                   });
  }

  template <int kFactor>
  void average_whole_factor() const {
    const auto average = [&](InputPlane gray, RowRange batch, const Levels* levels) HWY_ATTR {
      for (int top = 0; top < batch.count(); top += kFactor) {
        const int y = (batch.begin + top) / kFactor;
        average_row_of_squares<kFactor>(gray.part({top, top + kFactor}), levels, row,
                                        out.row(y + 1 - rows.begin));
        write_row(y);
      }
    };
    const RowRange all{rows.begin * kFactor, rows.end * kFactor};
    // A plane of luma, as decoders give, needs no reader, and so no batches.
    const PixelFormat& format = *conversion.in.format;
    if ((format.model == ColorModel::kYuv || format.model == ColorModel::kGray) &&
        format.pixel_size == 1 && out.shape.row_bytes() >= hn::Lanes(kU8)) {
      const Levels levels(conversion.in.range, format.depth, conversion.white());
      return average(in.planes[0].part(all), all, conversion.keeps_levels() ? nullptr : &levels);
    }
    for_each_batch(conversion.in.height, all, [&](InputPlane gray, RowRange batch) HWY_ATTR {
      average(gray, batch, nullptr);
    });
  }

  // Each batch adds to the sums of the output rows that it lies under, and completes all but one.
  void average_areas(auto add_down, auto average_across) const {
    const Span all(down, rows.begin, rows.count());
    int y = rows.begin;
    for_each_batch(
        conversion.in.height, {all.begin, all.end}, [&](InputPlane gray, RowRange batch) HWY_ATTR {
          for (; y < rows.end; ++y) {
            const Span span(down, y);
            // Enlarged rows that lie within one input row are all alike.
            if (y > rows.begin && span.end == down.edge(y - 1).pixel + 1) {
              write_row(y);
              continue;
            }
            const RowRange part{std::max(span.begin, batch.begin), std::min(span.end, batch.end)};
            if (part.count() > 0) {
              add_down(gray.part({part.begin - batch.begin, part.end - batch.begin}), span, part);
            }
            if (span.end > batch.end) {
              break;
            }
            average_across();
            write_row(y);
          }
        });
  }

  void average_in_vectors(const Mean& mean) const {
    const Axis back(conversion.out.width, conversion.in.width);
    average_areas([&](InputPlane gray, const Span& span, RowRange part)
                      HWY_ATTR { add_to_columns<Gray>(gray, span, part, memory.columns.data()); },
                  [&]() HWY_ATTR {
                    sum_to_edges(memory, across, back, conversion.in.width, out.shape.width + 1);
                    average_between(memory.sums_to_edges.data(), mean, out.shape.width, row);
                  });
  }

  void average_in_64_bits(const Mean& mean) const {
    std::uint64_t* columns = memory.wide_columns.data();
    average_areas(
        [&](InputPlane gray, const Span& span, RowRange part) HWY_ATTR {
          for (int y = part.begin; y < part.end; ++y) {
            const auto* values = reinterpret_cast<const Gray*>(gray.row(y - part.begin));
            const std::uint64_t weight = span.weight(y);
            for (int x = 0; x < gray.shape.width; ++x) {
              columns[x] = (y == span.begin ? 0 : columns[x]) + weight * values[x];
            }
          }
        },
        [&]() HWY_ATTR {
          for (int x = 0; x < out.shape.width; ++x) {
            const Span span(across, x);
            row[x] = mean(span.sum<std::uint64_t>(columns + span.begin, span.begin, span.end));
          }
        });
  }

  void scale() const {
    if (!conversion.averages()) {
      return pick_nearest();
    }
    if constexpr (sizeof(Gray) == 1 && HWY_TARGET != HWY_SCALAR) {
      if (with_whole_factor(conversion, [&](auto factor) { average_whole_factor<factor()>(); })) {
        return;
      }
    }
    const Mean mean(across, down, conversion.white());
    mean.is_narrow ? average_in_vectors(mean) : average_in_64_bits(mean);
  }
};

void scale_band(Scaler& memory, const Conversion& conversion, const InputImage& in, OutputPlane out,
                RowRange band) {
  if (SampleWriter(conversion.out).in_words) {
    Band<std::uint16_t>{memory, conversion, in, out, band}.scale();
  } else {
    Band<std::uint8_t>{memory, conversion, in, out, band}.scale();
  }
}

}  // namespace
}  // namespace cudagray::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudagray {

HWY_EXPORT(scale_band);

// Four of the longest vectors, as a square of factor 4 reads.
constexpr std::size_t kSpare = 4UL * 256;

Scaler::Scaler(const Conversion& largest)
    : batch(round_up(largest.in.width, 64) * std::min(kBatchRows, largest.in.height) + kSpare),
      columns(largest.in.width + kSpare),
      wide_columns(largest.in.width),
      edge_pixels(largest.out.width + kSpare),
      edge_units(edge_pixels.size()),
      sums_to_edges(edge_pixels.size()),
      row(edge_pixels.size()) {}

void Scaler::scale_rows(const Conversion& conversion, const InputImage& in, OutputPlane out,
                        RowRange band) {
  if (std::exchange(width_of_edges, conversion.in.width) != conversion.in.width) {
    const Axis across(conversion.in.width, conversion.out.width);
    for (int x = 0; x <= conversion.out.width; ++x) {
      edge_pixels[x] = across.edge(x).pixel;
      edge_units[x] = across.edge(x).units;
    }
  }
  HWY_DYNAMIC_DISPATCH(scale_band)(*this, conversion, in, out, band);
}

}  // namespace cudagray
#endif
