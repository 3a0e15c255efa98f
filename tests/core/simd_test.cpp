// The CPU's row functions, on every instruction set that this host has.
#include <hwy/highway.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "cpu/band_converter.hpp"
#include "cpu/rows.hpp"
#include "support/conversion_of.hpp"
#include "support/size_pairs.hpp"
#include "support/suite.hpp"

using namespace cudagray;

namespace {

// A page for each row, between pages that cannot be touched. Rows lie at one end of theirs.
class GuardedRows {
 public:
  static constexpr int kHeight = 9;  // Four rows abreast, or fewer.

  GuardedRows() {
    fail_unless(pages_ != MAP_FAILED);
    for (int y = 0; y < kHeight; ++y) {
      fail_unless_equals_int(mprotect(page(y), page_, PROT_READ | PROT_WRITE), 0);
    }
  }

  ~GuardedRows() { munmap(pages_, size_); }

  // Fills the pages with canaries, and the rows with `tight`.
  OutputPlane lay(const Bytes& tight, int width, bool at_end) {
    row_ = tight.size() / kHeight;
    offset_ = at_end ? page_ - row_ : 0;
    for (int y = 0; y < kHeight; ++y) {
      std::fill_n(page(y), page_, kCanary);
      std::copy_n(&tight[y * row_], row_, page(y) + offset_);
    }
    return {page(0) + offset_, 2 * page_, {width, kHeight, int(row_ / width)}};
  }

  void expect(const Bytes& tight, const std::string& what) const {
    Bytes actual;
    for (int y = 0; y < kHeight; ++y) {
      actual.insert(actual.end(), page(y), page(y) + page_);
    }
    Bytes expected = laid_out(tight, kHeight, {offset_, page_});
    expected.resize(actual.size(), kCanary);
    expect_same(actual, expected, what + " at " + std::to_string(row_) + " bytes a row");
  }

 private:
  std::uint8_t* page(int y) const {
    return static_cast<std::uint8_t*>(pages_) + (2 * y + 1) * page_;
  }

  std::ptrdiff_t page_ = sysconf(_SC_PAGESIZE);
  std::size_t size_ = (2 * kHeight + 1) * page_;
  void* pages_ = mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::size_t row_ = 0;
  std::size_t offset_ = 0;
};

template <typename Test>
void on_every_target(Test test) {
  const auto targets = hwy::SupportedAndGeneratedTargets();
  fail_if(targets.empty());
  for (const auto target : targets) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    test(std::string(hwy::TargetName(target)) + " ");
  }
  hwy::SetSupportedTargetsForTest(0);
}

void convert_tight_rows(const Conversion& conversion, const Bytes& in, Bytes& out) {
  const PlaneShape from = conversion.in.shape();
  convert_rows(conversion, {{{in.data(), std::ptrdiff_t(from.row_bytes()), from}}},
               {out.data(), from.width, conversion.out.shape()}, {0, from.height});
}

InputImage image_of(const Frame& frame, const Conversion& conversion) {
  InputImage in{{}, frame.planes_read()};
  for (int plane = 0; plane < in.count; ++plane) {
    in.planes[plane] = {frame.planes[plane].bytes.data(), frame.planes[plane].row,
                        conversion.in.shape()};
  }
  return in;
}

void expect_on_every_target(const Frame& frame, const Recipe& recipe) {
  const Conversion conversion = conversion_of(frame, recipe);
  const InputImage in = image_of(frame, conversion);
  const Frame::Plane expected = reference_frame(frame, recipe).planes[0];
  on_every_target([&](const std::string& target) {
    Bytes gray(expected.bytes.size(), kCanary);
    convert_rows(conversion, in, {gray.data(), expected.row, conversion.out.shape()},
                 {0, frame.height});
    expect_same(gray, expected.bytes, target + describe(frame, recipe));
  });
}

}  // namespace

GST_START_TEST(every_color_on_every_target) {
  const Picture picture = all_colors();
  const Bytes expected = reference_gray(picture, kMethods.at(__i__));
  for (const std::string format : {"RGB", "xBGR"}) {
    const Bytes pixels = packed(picture, format);
    on_every_target([&](const std::string& target) {
      Bytes gray(expected.size(), kCanary);
      convert_tight_rows(conversion_of(format, 4096, 4096, kMethods.at(__i__)), pixels, gray);
      expect_same(gray, expected, target + format);
    });
  }
}
GST_END_TEST

GST_START_TEST(every_value_of_every_depth_on_every_target) {
  const auto check = [&](const std::string& format, int bits) {
    const Frame ramp = ramp_frame(format);
    for (const char* range : kRanges) {
      expect_on_every_target(ramp, {kOutputs.at(__i__), range, "bt601", bits});
    }
  };
  for (int bits = 8; bits <= 16; ++bits) {
    check("GRAY16_LE", bits);
  }
  for (const char* format : {"GRAY8", "YUY2", "UYVY", "P010_10LE", "P012_BE", "RGB", "RGBA64_LE"}) {
    check(format, 0);
  }
}
GST_END_TEST

GST_START_TEST(every_format_on_every_target) {
  for (const std::string& format : offered_formats("cudatogray", false)) {
    const Frame frame = random_frame(format, 331, 11, __i__);
    for (const char* range : kRanges) {
      expect_on_every_target(frame, {kOutputs.at(__i__), range, kMethods.at(__i__)});
    }
  }
}
GST_END_TEST

GST_START_TEST(every_sum_of_three_words_is_averaged_on_every_target) {
  Frame frame("RGBA64_LE", 768, 256);
  for (int sum = 0; sum < 768 * 256; ++sum) {
    for (int color = 0; color < 3; ++color) {
      const int value = std::min((sum + color) / 3, 65535);
      frame.planes[0].bytes[8L * sum + 2L * color] = value % 256;
      frame.planes[0].bytes[8L * sum + 2L * color + 1] = value / 256;
    }
  }
  expect_on_every_target(frame, {{"GRAY16_LE"}, "full", "average"});
}
GST_END_TEST

// The bands are one row and then the rest, or the other way round.
GST_START_TEST(no_target_touches_a_byte_outside_a_row) {
  const std::string& format = kEachKindOfFormat.at(__i__);
  constexpr int kHeight = GuardedRows::kHeight;
  std::array<GuardedRows, 3> in;
  GuardedRows out;
  for (int width = is_bayer(format) ? 3 : 1; width <= 200; ++width) {
    const Frame frame = random_frame(format, width, kHeight);
    const Recipe recipe{kOutputs[width % 3], kRanges[width / 3 % 2]};
    const Bytes expected = reference_frame(frame, recipe).planes[0].bytes;
    on_every_target([&](const std::string& target) {
      for (const bool at_end : {false, true}) {
        InputImage image{{}, frame.planes_read()};
        for (int plane = 0; plane < image.count; ++plane) {
          image.planes[plane] = in[plane].lay(frame.planes[plane].bytes, width, at_end);
        }
        const OutputPlane gray = out.lay(Bytes(expected.size()), width, at_end);
        const int cut = at_end ? kHeight - 1 : 1;
        convert_rows(conversion_of(frame, recipe), image, gray.part({cut, kHeight}),
                     {cut, kHeight});
        convert_rows(conversion_of(frame, recipe), image, gray.part({0, cut}), {0, cut});
        out.expect(expected, target + describe(frame, recipe));
      }
    });
  }
}
GST_END_TEST

// In two bands, cut anywhere.
GST_START_TEST(every_target_crops_scales_and_turns) {
  Dice dice(chosen_seed() * 100 + __i__);
  for (int turn = 0; turn < 90; ++turn) {
    const auto [width, height, to_width, to_height] = random_sizes(dice, 700);
    const Frame frame = random_frame(kEachKindOfFormat.at(__i__), width, height);
    const Recipe plain{dice.among(kOutputs), dice.among(kRanges)};
    const Recipe recipe =
        turn % 3 == 0
            ? with_random_geometry(dice, frame, plain)
            : plain.at(to_width, to_height, dice.one_in(2) ? dice.among(kScaleMethods) : "area");
    const Conversion conversion = conversion_of(frame, recipe);
    const Frame::Plane expected = reference_frame(frame, recipe).planes[0];
    const int cut = int(dice.between(1, conversion.scaled().height));
    on_every_target([&](const std::string& target) {
      Bytes gray(expected.bytes.size(), kCanary);
      const OutputPlane out{gray.data(), expected.row, conversion.out.shape()};
      BandConverter converter(conversion, false);
      for (const RowRange band : {RowRange{cut, conversion.scaled().height}, {0, cut}}) {
        converter.convert(conversion, image_of(frame, conversion), out, band);
      }
      fill_borders(conversion, out, out.rows());
      expect_same(gray, expected.bytes, target + describe(frame, recipe));
    });
  }
}
GST_END_TEST

GST_START_TEST(no_target_copies_a_byte_outside_a_row) {
  GuardedRows in;
  GuardedRows out;
  for (int width = 1; width <= 200; ++width) {
    const Bytes pixels = packed(noise(width, GuardedRows::kHeight), "RGB");
    on_every_target([&](const std::string& target) {
      for (const bool at_end : {false, true}) {
        copy_rows(in.lay(pixels, width, at_end), out.lay(Bytes(pixels.size()), width, at_end));
        out.expect(pixels, target);
      }
    });
  }
}
GST_END_TEST

static const Cases kCases("simd", kOnce, [](TCase* cases) {
  tcase_add_loop_test(cases, every_color_on_every_target, 0, kMethods.size());
  tcase_add_loop_test(cases, every_value_of_every_depth_on_every_target, 0, int(kOutputs.size()));
  tcase_add_loop_test(cases, every_format_on_every_target, 0, int(kOutputs.size()));
  tcase_add_test(cases, every_sum_of_three_words_is_averaged_on_every_target);
  tcase_add_loop_test(cases, no_target_touches_a_byte_outside_a_row, 0,
                      int(kEachKindOfFormat.size()));
  tcase_add_loop_test(cases, every_target_crops_scales_and_turns, 0, int(kEachKindOfFormat.size()));
  tcase_add_test(cases, no_target_copies_a_byte_outside_a_row);
});
