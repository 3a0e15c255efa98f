// The CPU's row functions, on every instruction set that this host has.
#include <hwy/highway.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "cpu/rows.hpp"
#include "support/conversion_of.hpp"
#include "support/suite.hpp"

using namespace cudagray;

namespace {

// A page for each row, between pages that cannot be touched. Rows lie at one end of theirs.
class GuardedRows {
 public:
  static constexpr int kHeight = 9;  // Two groups of rows abreast, and one alone.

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
  convert_rows(conversion, {in.data(), std::ptrdiff_t(from.row_bytes()), from},
               {out.data(), from.width, conversion.out.shape()}, {0, from.height});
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

GST_START_TEST(limited_rgb_on_every_target) {
  Picture picture = noise(1021, 67);
  for (int value = 0; value < 256; ++value) {
    picture.pixels[value] = {std::uint8_t(value), std::uint8_t(value), std::uint8_t(value)};
  }
  const Bytes expected = leveled(reference_gray(picture, kMethods.at(__i__)), "limited");
  for (const std::string& format : formats()) {
    on_every_target([&](const std::string& target) {
      Bytes gray(expected.size(), kCanary);
      convert_tight_rows(conversion_of(format, 1021, 67, kMethods.at(__i__), "limited"),
                         packed(picture, format), gray);
      expect_same(gray, expected, target + format);
    });
  }
}
GST_END_TEST

GST_START_TEST(every_luma_value_on_every_target) {
  const std::string range = kRanges.at(__i__);
  for (const std::string& format : formats()) {
    const LumaRamp ramp = luma_ramp(format);
    on_every_target([&](const std::string& target) {
      Bytes gray(ramp.luma.size(), kCanary);
      convert_tight_rows(conversion_of(format, ramp.width, ramp.height, range), ramp.bytes, gray);
      expect_same(gray, ramp.gray(range), target + format);
    });
  }
}
GST_END_TEST

GST_START_TEST(no_target_touches_a_byte_outside_a_row) {
  const std::string format = formats().at(__i__);
  GuardedRows in;
  GuardedRows out;
  for (int width = 1; width <= 200; ++width) {
    const Picture picture = noise(width, GuardedRows::kHeight);
    on_every_target([&](const std::string& target) {
      for (const bool at_end : {false, true}) {
        convert_rows(conversion_of(format, width, picture.height),
                     in.lay(packed(picture, format), width, at_end),
                     out.lay(Bytes(picture.pixels.size()), width, at_end), {0, picture.height});
        out.expect(reference_gray(picture), target + format);
      }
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

static const Cases kCases("simd", kCudatogray, [](TCase* cases) {
  if (testing_rgb) {
    tcase_add_loop_test(cases, every_color_on_every_target, 0, kMethods.size());
    tcase_add_loop_test(cases, limited_rgb_on_every_target, 0, kMethods.size());
    tcase_add_test(cases, no_target_copies_a_byte_outside_a_row);
  } else {
    tcase_add_loop_test(cases, every_luma_value_on_every_target, 0, kRanges.size());
  }
  tcase_add_loop_test(cases, no_target_touches_a_byte_outside_a_row, 0, int(formats().size()));
});
