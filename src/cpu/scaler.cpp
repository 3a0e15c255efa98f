// pixel/scale.hpp on whole vectors. Highway includes this file again for each instruction set.
#include "cpu/scaler.hpp"

#include <cstring>
#include <numeric>
#include <utility>

#include "core/formats.hpp"
#include "cpu/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/scaler.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

#include "cpu/pairs-inl.hpp"
#include "cpu/scale-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudagray::HWY_NAMESPACE {
namespace {

// The work for one band. `Gray` is a byte or a word, as the grey is.
template <typename Gray>
struct Band {
  enum Way { kPicks, kPairs, kEdges, kSpans };

  Scaler& memory;
  const Conversion& conversion;
  const InputImage& in;
  OutputPlane out;
  RowRange rows;
  Rect from = conversion.source();
  Rect visible = intersection(from, all_of(conversion.in.extent()));
  Axis across = conversion.across();
  Axis down = conversion.down();
  Mean mean{across, down, conversion.white()};
  NarrowMean narrow_mean{mean};
  Gray* row = reinterpret_cast<Gray*>(memory.row.get());

  // The grey of these rows of the crop, which rise.
  [[nodiscard]] InputPlane batch_of(std::span<const int> picked) const {
    const PlaneShape shape{from.width, static_cast<int>(picked.size()), sizeof(Gray)};
    const OutputPlane batch{reinterpret_cast<std::uint8_t*>(memory.batch.get()),
                            static_cast<std::ptrdiff_t>(round_up(shape.row_bytes(), 64)), shape};
    Conversion to_gray = conversion;
    to_gray.out = {sizeof(Gray) == 1 ? &kGray8 : &kGray16, visible.width, visible.height};
    to_gray.set_geometry(visible, {}, false);
    if (visible != from) {
      fill_rows(batch, PixelWriter(to_gray), conversion.border());
    }
    const int above = visible.y - from.y;
    const auto first = std::ranges::lower_bound(picked, above);
    const auto end = std::ranges::lower_bound(picked, above + visible.height);
    if (const auto count = static_cast<int>(end - first); count > 0) {
      int own[Scaler::kBatchRows];
      std::transform(first, end, own, [&](int y) { return y - above; });
      convert_rows(to_gray, in,
                   batch.cropped({visible.x - from.x, static_cast<int>(first - picked.begin()),
                                  visible.width, count}),
                   {own[0], own[count - 1] + 1}, own);
    }
    return batch;
  }

  // Calls `use` for each batch of these rows of the crop.
  void for_each_batch(RowRange all, auto use) const {
    int picked[Scaler::kBatchRows];
    for (int top = all.begin; top < all.end; top += Scaler::kBatchRows) {
      const RowRange batch{top, std::min(top + Scaler::kBatchRows, all.end)};
      std::iota(picked, picked + batch.count(), top);
      use(batch_of({picked, picked + batch.count()}), batch);
    }
  }

  void write_rows(RowRange alike, const Gray* gray) const {
    for (int y = alike.begin; y < alike.end; ++y) {
      std::uint8_t* to = out.row(y - rows.begin);
      if (SampleWriter(conversion).limited && sizeof(Gray) == 1) {
        std::transform(gray, gray + out.shape.width, to, SampleWriter::to_limited);
      } else {
        std::memcpy(to, gray, out.shape.row_bytes());
      }
    }
  }

  // Gives `add_down` the input under each output row, which `finish` then makes, with any that are
  // alike. Only rows that weigh something turn grey. A batch holds whole spans, unless one alone is
  // too long for it.
  void make_rows(auto add_down, auto finish) const {
    int picked[Scaler::kBatchRows];
    for (int y = rows.begin; y < rows.end;) {
      int count = 0;
      int end = y;
      for (; end < rows.end; ++end) {
        const Span span = down.span(end);
        const int first = count > 0 ? std::max(span.begin, picked[count - 1] + 1) : span.begin;
        if (count + span.end - first > Scaler::kBatchRows) {
          break;
        }
        std::iota(picked + count, picked + count + (span.end - first), first);
        count += span.end - first;
      }
      if (count == 0) {
        const Span span = down.span(y);
        for_each_batch({span.begin, span.end}, [&](InputPlane gray, RowRange part)
                                                   HWY_ATTR { add_down(gray, span, part); });
        finish(RowRange{y, y + 1});
        ++y;
        continue;
      }
      const InputPlane gray = batch_of({picked, picked + count});
      for (int top = 0; y < end;) {
        const Span span = down.span(y);
        top = static_cast<int>(std::find(picked + top, picked + count, span.begin) - picked);
        add_down(gray.part({top, top + span.count()}), span, RowRange{span.begin, span.end});
        RowRange alike{y, y + 1};  // Enlarged rows may lie within one input row.
        while (span.count() == 1 && alike.end < end && down.span(alike.end).end == span.end) {
          ++alike.end;
        }
        finish(alike);
        y = alike.end;
      }
    }
  }

  // Calls `fill` unless the table is right already.
  std::int32_t* table_for(Way way, auto fill) const {
    const std::tuple wanted(from.width, out.shape.width, across.method, int{way});
    if (std::exchange(memory.table_is_for, wanted) != wanted) {
      fill(memory.table.get());
    }
    return memory.table.get();
  }

  void pick_nearest() const {
    const std::int32_t* places = table_for(kPicks, [&](std::int32_t* table) HWY_ATTR {
      for (int x = 0; x < out.shape.width; ++x) {
        table[x] = across.span(x).begin;
      }
    });
    make_rows(
        [&](InputPlane gray, const Span&, RowRange) HWY_ATTR {
          pick(reinterpret_cast<const Gray*>(gray.data), places, out.shape.width, row);
        },
        [&](RowRange alike) HWY_ATTR { write_rows(alike, row); });
  }

  template <int kFactor>
  void average_whole_factor() const {
    const auto average = [&](InputPlane gray, RowRange batch, const Levels* levels) HWY_ATTR {
      for (int top = 0; top < batch.count(); top += kFactor) {
        const int y = (batch.begin + top) / kFactor;
        average_row_of_squares<kFactor>(gray.part({top, top + kFactor}), levels, row,
                                        out.row(y + 1 - rows.begin));
        write_rows({y, y + 1}, row);
      }
    };
    const RowRange all{rows.begin * kFactor, rows.end * kFactor};
    // A plane of luma, as decoders give, needs no reader, and so no batches.
    const PixelFormat& format = *conversion.in.format;
    if ((format.model == ColorModel::kYuv || format.model == ColorModel::kGray) &&
        format.pixel_size == 1 && out.shape.row_bytes() >= hn::Lanes(kU8) && visible == from) {
      const Levels levels(conversion.in.range, format.depth, conversion.white());
      return average(in.planes[0].cropped(from).part(all), all,
                     conversion.keeps_levels() ? nullptr : &levels);
    }
    for_each_batch(
        all, [&](InputPlane gray, RowRange batch) HWY_ATTR { average(gray, batch, nullptr); });
  }

#if HWY_TARGET != HWY_SCALAR
  // The input that lies a batch below that of these output rows, unless rows are skipped. Where
  // they have more than a batch, there is too little arithmetic to hide it behind.
  [[nodiscard]] InputPlane next_batch_at(RowRange done) const {
    const int top = from.y + down.edge(done.begin).pixel + Scaler::kBatchRows;
    const int count = down.edge(done.end).pixel - down.edge(done.begin).pixel;
    const bool skips = down.method != ScaleMethod::kArea && down.out_units > 2 * down.in_units;
    return in.planes[0].cropped(intersection(
        visible, {from.x, top, from.width, skips || count > Scaler::kBatchRows ? 0 : count}));
  }

  // False if the weights do not suit it. Those that are too large for a column are split into two
  // digits, each with sums of its own.
  [[nodiscard]] bool weigh_in_pairs() const {
    const Pairs pairs(across, out.shape.width);
    int low_bits = 0;
    while (down.total() >> low_bits > kMostShortWeight) {
      ++low_bits;
    }
    const std::uint32_t low_mask = (1U << low_bits) - 1;
    if (!mean.is_narrow || 1UL * low_mask * down.longest_span() > kMostShortWeight ||
        across.total() > INT16_MAX || pairs.table_size() > memory.table_size) {
      return false;
    }
    table_for(kPairs, [&](std::int32_t* table) HWY_ATTR { pairs.fill(across, table); });
    const int digits = low_bits > 0 ? 2 : 1;
    const OutputPlane made{row, static_cast<std::ptrdiff_t>(out.shape.width + hn::Lanes(kI32)), {}};
    RowRange waiting[Scaler::kLines];
    int count = 0;
    make_rows(
        [&](InputPlane gray, const Span& span, RowRange part) HWY_ATTR {
          std::uint16_t* line = memory.short_columns.get() + memory.line_size * count * digits;
          (digits == 1 ? add_to_short_columns<1> : add_to_short_columns<2>)(gray, span, part,
                                                                            low_bits, line,
                                                                            memory.line_size);
        },
        [&](RowRange alike) HWY_ATTR {
          waiting[count++] = alike;
          if (count * digits < Scaler::kLines && alike.end < rows.end) {
            return;
          }
          const Prefetcher ahead(next_batch_at({waiting[0].begin, alike.end}), pairs.steps());
          digits == 1 ? pairs.make_rows<1>(memory, low_bits, narrow_mean, made, ahead)
                      : pairs.make_rows<2>(memory, low_bits, narrow_mean, made, ahead);
          for (int y = 0; y < count; ++y) {
            write_rows(waiting[y], made.row(y));
          }
          count = 0;
        });
    return true;
  }
#endif

  void average_between_edges() const {
    const int edges = out.shape.width + 1;
    table_for(kEdges, [&](std::int32_t* table) HWY_ATTR {
      for (int x = 0; x < edges; ++x) {
        table[x] = across.edge(x).pixel;
        table[edges + x] = static_cast<std::int32_t>(across.edge(x).units);
      }
    });
    const Axis back(out.shape.width, from.width, ScaleMethod::kArea, 0, 1);
    make_rows([&](InputPlane gray, const Span& span, RowRange part)
                  HWY_ATTR { add_to_columns<Gray>(gray, span, part, memory.columns.get()); },
              [&](RowRange alike) HWY_ATTR {
                sum_to_edges(memory, across, back, edges);
                average_between(memory.sums.get(), narrow_mean, out.shape.width, row);
                write_rows(alike, row);
              });
  }

  void weigh_in_64_bits() const {
    static_assert(sizeof(Span) == 5 * sizeof(std::int32_t));
    const auto* spans =
        reinterpret_cast<const Span*>(table_for(kSpans, [&](std::int32_t* table) HWY_ATTR {
          for (int x = 0; x < out.shape.width; ++x) {
            new (table + 5L * x) Span(across.span(x));
          }
        }));
    std::uint64_t* columns = memory.wide_columns.get();
    make_rows(
        [&](InputPlane gray, const Span& span, RowRange part) HWY_ATTR {
          for (int y = part.begin; y < part.end; ++y) {
            const auto* values = reinterpret_cast<const Gray*>(gray.row(y - part.begin));
            const std::uint64_t weight = span.weight(y);
            const std::uint64_t kept = y == span.begin ? 0 : UINT64_MAX;
            for (int x = 0; x < gray.shape.width; ++x) {
              columns[x] = (columns[x] & kept) + weight * values[x];
            }
          }
        },
        [&](RowRange alike) HWY_ATTR {
          for (int x = 0; x < out.shape.width; ++x) {
            const Span& span = spans[x];
            row[x] = mean(span.whole * std::reduce(columns + span.begin, columns + span.end) -
                          span.before * columns[span.begin] - span.after * columns[span.end - 1]);
          }
          write_rows(alike, row);
        });
  }

  void scale() const {
    if (across.method == ScaleMethod::kNearest || !conversion.scales()) {
      return pick_nearest();
    }
#if HWY_TARGET != HWY_SCALAR
    if constexpr (sizeof(Gray) == 1) {
      if (with_whole_factor(conversion, [&](auto factor) { average_whole_factor<factor()>(); }) ||
          weigh_in_pairs()) {
        return;
      }
    }
#endif
    if (mean.is_narrow && across.method == ScaleMethod::kArea) {
      return average_between_edges();
    }
    weigh_in_64_bits();
  }
};

void scale_band(Scaler& memory, const Conversion& conversion, const InputImage& in, OutputPlane out,
                RowRange band) {
  if (SampleWriter(conversion).in_words) {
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

// What a way of scaling does not touch costs nothing.
template <typename Value>
static Scaler::Array<Value> array_of(std::size_t count) {
  return Scaler::Array<Value>(
      static_cast<Value*>(operator new(sizeof(Value) * (count + kSpare), Scaler::kAlignment)));
}

Scaler::Scaler(int in_width, int out_width)
    : batch(array_of<std::uint16_t>(round_up(in_width, 64) * kBatchRows)),
      row(array_of<std::uint16_t>(1UL * out_width * kLines / 2)),
      line_size(round_up(in_width, 128) + 128 + 32),
      short_columns(array_of<std::uint16_t>(line_size * kLines)),
      columns(array_of<std::uint32_t>(in_width)),
      wide_columns(array_of<std::uint64_t>(in_width)),
      sums(array_of<std::uint32_t>(out_width)),
      table_size(6UL * (in_width + out_width) + kSpare),
      table(array_of<std::int32_t>(table_size)) {
  // Lanes past a row's end weigh nothing, but Valgrind would call their product undefined.
  std::fill_n(batch.get(), round_up(in_width, 64) * kBatchRows, 0);
  std::fill_n(short_columns.get(), line_size * kLines, 0);
}

void Scaler::scale_rows(const Conversion& conversion, const InputImage& in, OutputPlane out,
                        RowRange band) {
  HWY_DYNAMIC_DISPATCH(scale_band)(*this, conversion, in, out, band);
}

}  // namespace cudagray
#endif
