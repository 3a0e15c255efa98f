// Random buffers, valid and not: each gives the reference picture or an error.
#include <algorithm>
#include <optional>

#include "support/dice.hpp"
#include "support/memory_paths.hpp"

namespace {

using Wide = __int128;  // No sum of a meta's fields overflows this.

struct Draw {
  std::string format;
  int width;
  int height;
  bool has_meta;
  std::string meta_format;
  guint frame_width;
  guint frame_height;
  Layout layout;
  std::optional<std::array<guint, 4>> crop;
  Bytes bytes;
};

// GStreamer's default layout, from the buffer's start to the end of its last plane's last row.
long default_extent(const Draw& d) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, gst_video_format_from_string(d.format.c_str()), d.width,
                            d.height);
  const guint last = GST_VIDEO_INFO_N_PLANES(&info) - 1;
  gint components[GST_VIDEO_MAX_COMPONENTS];
  gst_video_format_info_component(info.finfo, last, components);
  const long row = long{GST_VIDEO_INFO_COMP_WIDTH(&info, components[0])} *
                   GST_VIDEO_INFO_COMP_PSTRIDE(&info, components[0]);
  const long rows = GST_VIDEO_INFO_COMP_HEIGHT(&info, components[0]);
  return long(info.offset[last]) + (rows - 1) * info.stride[last] + row;
}

Draw draw(Dice& dice, const PathRig& rig) {
  const std::vector<std::string> choices = rig.formats();
  Draw d;
  d.format = dice.among(choices);
  const int longest = dice.one_in(40) ? 600 : 40;
  d.width = int(dice.between(1, longest));
  d.height = int(dice.between(1, longest));
  d.has_meta = !rig.from_host() || !dice.one_in(4);
  const bool larger = d.has_meta && dice.one_in(3);
  const long frame_width = d.width + (larger ? dice.between(0, 9) : 0);
  const long frame_height = d.height + (larger ? dice.between(0, 9) : 0);

  const long row = frame_width * pixel_size(d.format);
  const long aligned = (row + 3) / 4 * 4;
  Layout layout{0, dice.one_in(2) ? row : aligned};
  if (d.has_meta) {
    layout = {
        dice.among(std::array<std::size_t, 3>{0, 64, std::size_t(dice.between(1, 99))}),
        dice.among(std::array{row, aligned, (row + 63) / 64 * 64, row + dice.between(1, 99)})};
  }
  long size = long(layout.offset) + layout.stride * (frame_height - 1) +
              (dice.one_in(2) ? row : layout.stride);
  if (const long chroma = long(chroma_size(d.format, d.width, d.height));
      chroma > 0 && !d.has_meta) {
    size = dice.one_in(2) ? row * d.height + chroma : default_extent(d);
  }
  if (d.has_meta && dice.one_in(3)) {
    layout = bottom_up(layout, int(frame_height));
  }

  d.meta_format = dice.one_in(30) ? dice.among(choices) : d.format;
  d.frame_width = guint(dice.spoiled(frame_width));
  d.frame_height = guint(dice.spoiled(frame_height));
  d.layout = {std::size_t(dice.spoiled(long(layout.offset))), gint(dice.spoiled(layout.stride))};
  if (dice.one_in(3)) {
    d.crop = {guint(dice.spoiled(dice.between(0, frame_width - d.width))),
              guint(dice.spoiled(dice.between(0, frame_height - d.height))),
              guint(dice.spoiled(d.width)), guint(dice.spoiled(d.height))};
  }
  d.bytes.resize(dice.one_in(20) ? dice.between(0, size)
                                 : std::clamp(dice.spoiled(size), 0L, size + 64));
  for (std::uint8_t& byte : d.bytes) {
    byte = std::uint8_t(dice.between(0, 255));
  }
  return d;
}

// The rules of docs/element.md, pixel by pixel. Nothing if the buffer breaks one.
std::optional<Bytes> gray_in(Draw d, const std::string& method, bool on_device) {
  const Wide pixel = pixel_size(d.format);
  const Wide size = std::ssize(d.bytes);
  if (!d.has_meta) {
    const Wide row = d.width * pixel;
    d.meta_format = d.format;
    d.frame_width = d.width;
    d.frame_height = d.height;
    const bool tight = size == row * d.height + chroma_size(d.format, d.width, d.height);
    d.layout = {0, std::ptrdiff_t(tight ? row : (row + 3) / 4 * 4)};
    if (!tight && size < default_extent(d)) {
      return std::nullopt;
    }
  }
  const auto place = [&](Wide x, Wide y) {
    return d.layout.offset + y * d.layout.stride + x * pixel;
  };
  const auto holds_row = [&](Wide y) {
    return place(0, y) >= 0 && place(d.frame_width, y) <= size;
  };

  const std::array<guint, 4> whole = {0, 0, guint(d.width), guint(d.height)};
  const std::array<guint, 4> crop = d.crop.value_or(whole);
  const bool inside = Wide{crop[0]} + crop[2] <= d.width && Wide{crop[1]} + crop[3] <= d.height;
  auto [left, top, width, height] = inside ? whole : crop;
  if (on_device && left < d.frame_width && top < d.frame_height &&
      (width != d.frame_width || height != d.frame_height)) {
    left = guint(std::clamp<Wide>(Wide{d.frame_width} - width, 0, left));
    top = guint(std::clamp<Wide>(Wide{d.frame_height} - height, 0, top));
  }
  if (d.meta_format != d.format || width != whole[2] || height != whole[3] ||
      Wide{left} + width > d.frame_width || Wide{top} + height > d.frame_height ||
      std::abs(d.layout.stride) < d.frame_width * pixel || !holds_row(0) ||
      !holds_row(d.frame_height - 1)) {
    return std::nullopt;
  }
  const std::string channels = pixel_of(d.format);
  Picture picture{d.width, d.height, {}};
  Bytes gray;
  for (guint y = top; y < top + height; ++y) {
    for (guint x = left; x < left + width; ++x) {
      const auto channel = [&](char name) { return d.bytes.at(place(x, y) + channels.find(name)); };
      if (testing_rgb) {
        picture.pixels.push_back({channel('R'), channel('G'), channel('B')});
      } else if (channels == "yY") {
        gray.push_back(reference_luma(channel('Y') * 4 + channel('y') / 64, 10, method == "full"));
      } else {
        gray.push_back(reference_luma(channel('Y'), 8, method == "full"));
      }
    }
  }
  return testing_rgb ? reference_gray(picture, method) : gray;
}

Ref<GstBuffer> buffer_for(const Draw& d, const PathRig& rig, Dice& dice) {
  Ref<GstBuffer> buffer = rig.stored(d.bytes);
  if (rig.from_host() && dice.one_in(6)) {
    const long cut = dice.between(0, std::ssize(d.bytes));
    buffer = in_pieces(buffer.get(), {std::size_t(dice.between(0, cut)), std::size_t(cut)});
  }
  if (d.has_meta) {
    add_video_meta(buffer.get(), d.meta_format, int(d.frame_width), int(d.frame_height), d.layout);
  }
  if (d.crop) {
    const auto [x, y, width, height] = *d.crop;
    add_crop_meta(buffer.get(), x, y, width, height);
  }
  return buffer;
}

}  // namespace

GST_START_TEST(a_random_buffer_gives_its_picture_or_an_error) {
  constexpr int kDraws = 1000;
  const unsigned seed = chosen_seed();
  Dice dice(seed * 100 + __i__);
  PathRig rig(__i__);
  int converted = 0;
  for (int turn = 0; turn < kDraws; ++turn) {
    const std::string which = "seed " + std::to_string(seed) + ", draw " + std::to_string(turn);
    const Draw d = draw(dice, rig);
    const char* method = testing_rgb ? dice.among(kMethods) : dice.among(kRanges);
    std::string caps = video_caps(d.format, d.width, d.height, rig.path().from);
    if (testing_rgb) {
      rig.set("method", method);
    } else {
      caps += ",colorimetry=" + colorimetry_of(method);
    }
    rig.negotiate(caps);
    const GstFlowReturn flow = rig.push(buffer_for(d, rig, dice));
    const Ref<GstBuffer> out(gst_harness_try_pull(rig.harness()));
    const std::vector<std::string> errors = rig.errors();

    if (const std::optional<Bytes> gray = gray_in(d, method, !rig.from_host())) {
      fail_unless(flow == GST_FLOW_OK && out && errors.empty(), "%s: %s", which.c_str(),
                  errors.empty() ? "no frame" : errors[0].c_str());
      expect_same(gray_rows(out.get(), d.width, d.height), *gray, which);
      ++converted;
    } else {
      fail_unless(flow == GST_FLOW_ERROR && !out && errors.size() == 1, "%s: not refused",
                  which.c_str());
      expect_contains(errors[0], "the input buffer");
      if (dice.one_in(10)) {
        rig.restart();
        rig.discard_messages();
      }
    }
  }
  fail_unless(converted > kDraws / 2 && converted < kDraws * 9 / 10, "%d were valid", converted);
}
GST_END_TEST

static const Cases kCases("random", [](TCase* cases) {
  add_test_of_each_path(cases, a_random_buffer_gives_its_picture_or_an_error);
});
