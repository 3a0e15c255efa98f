// Buffers that do not hold what they claim, and caps beyond the limits.
#include <fcntl.h>
#include <gst/allocators/gstfdmemory.h>

#include <cstring>
#include <optional>

#include "support/fixed_pool.hpp"
#include "support/memory_paths.hpp"

namespace {

struct Crop {
  guint x, y, width, height;
};

// Rows of 192 bytes, for either element.
guint good_width() { return rgb_or_yuv(64, 192); }

// Under caps of 8 such rows. The defaults are a good frame.
struct BadFrame {
  std::string complaint;
  std::size_t size = 1536;
  Layout layout = {0, 192};
  int format = rgb_or_yuv(GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_NV12);
  guint width = good_width();
  guint height = 8;
  std::optional<Crop> crop = std::nullopt;
};

std::vector<BadFrame> bad_frames() {
  const guint width = good_width();
  const std::string w = std::to_string(width);
  const std::string format = usual_format();
  return {
      {.complaint = "needs 1536 bytes from offset 0, but the input buffer has 1535", .size = 1535},
      {.complaint = "has 0 bytes", .size = 0},
      {.complaint = "needs 1536 bytes from offset 1,", .layout = {1, 192}},
      {.complaint = "from offset 1536,", .layout = {1536, 192}},
      {.complaint = "from offset 18446744073709551615,", .layout = {G_MAXSIZE, 192}},
      {.complaint = "from offset 18446744073709550080,", .layout = {-1536UL, 192}},
      {.complaint = "with stride 193 needs 1543 bytes", .layout = {0, 193}},
      {.complaint = "with stride 2147483647 needs 15032385721 bytes", .layout = {0, G_MAXINT}},
      {.complaint = "needs 4294967491 bytes", .layout = {0, 613'566'757}},  // 195 in 32 bits.
      {.complaint = "a " + w + "x9 " + format + " frame with stride 192 needs 1728 bytes",
       .height = 9},
      {.complaint = "a " + w + "x4294967295 " + format + " frame",
       .layout = {0, G_MAXINT},
       .height = G_MAXUINT},

      {.complaint = "stride -192 needs 1344 bytes before its top row, but the input buffer's is at "
                    "offset 0",
       .layout = {0, -192}},
      {.complaint = "is at offset 1343", .layout = {1343, -192}},
      {.complaint = "needs 192 bytes from offset 1345,", .layout = {1345, -192}},
      {.complaint = "needs 15032385536 bytes before", .layout = {1344, G_MININT}},
      {.complaint = "from offset 18446744073709551615,", .layout = {G_MAXSIZE, -192}},

      {.complaint = "at least 192, but the input buffer's is 191", .layout = {0, 191}},
      {.complaint = "at least 192, but the input buffer's is -191", .layout = {1344, -191}},
      {.complaint = "at least 192, but the input buffer's is 0", .layout = {0, 0}},
      {.complaint =
           rgb_or_yuv("a stride of at least 12884901885", "a stride of at least 4294967295"),
       .width = G_MAXUINT},

      {.complaint = "the caps say " + w + "x8 " + format +
                    ", but the input buffer's video meta says " + w + "x8 " + same_size_format(),
       .format = rgb_or_yuv(GST_VIDEO_FORMAT_BGR, GST_VIDEO_FORMAT_I420)},
      {.complaint = "says " + w + "x8 " + other_elements_format(),
       .format = rgb_or_yuv(GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_RGB)},
      {.complaint = "says " + w + "x8 (no format)", .format = GST_VIDEO_FORMAT_UNKNOWN},
      {.complaint = "says " + w + "x8 (no format)", .format = 100'000},
      {.complaint = "says " + w + "x8 (no format)", .format = -1},
      {.complaint = "says " + w + "x7 " + format, .height = 7},
      {.complaint = rgb_or_yuv("says 63x8 RGB", "says 191x8 NV12"), .width = width - 1},
      {.complaint = "says 0x0 " + format, .width = 0, .height = 0},

      {.complaint = "crop of " + w + "x8 at 1,0 must lie inside its frame, which is " + w + "x8",
       .crop = Crop{1, 0, width, 8}},
      {.complaint = "at 0,1 must lie inside", .crop = Crop{0, 1, width, 8}},
      {.complaint = "at 4294967295,0 must lie inside", .crop = Crop{G_MAXUINT, 0, width, 8}},
      {.complaint = "at 0,4294967288 must lie inside", .crop = Crop{0, -8U, width, 8}},
      {.complaint = "crop of 4294967295x8 at 1,0 must lie inside",
       .crop = Crop{1, 0, G_MAXUINT, 8}},
  };
}

}  // namespace

GST_START_TEST(a_bad_frame_after_good_ones_is_an_error_and_a_restart_recovers) {
  PathRig rig(__i__);
  unsigned seed = 0;
  const int width = int(good_width());
  for (const BadFrame& bad : bad_frames()) {
    rig.expect_converts(noise(width, 8, ++seed));
    Ref<GstBuffer> in = rig.stored(Bytes(bad.size));
    GstVideoMeta* meta = add_video_meta(in.get(), usual_format(), width, 8, bad.layout);
    std::memcpy(&meta->format, &bad.format, sizeof bad.format);
    meta->width = bad.width;
    meta->height = bad.height;
    if (bad.crop) {
      add_crop_meta(in.get(), bad.crop->x, bad.crop->y, bad.crop->width, bad.crop->height);
    }
    rig.expect_refused(std::move(in), bad.complaint);
    rig.restart();
  }
  rig.expect_converts(noise(width, 8));
}
GST_END_TEST

GST_START_TEST(a_short_buffer_without_a_meta_is_an_error) {
  Rig rig;
  using Rows = std::vector<std::tuple<int, int, int, const char*>>;
  const Rows rgb = {
      {640, 480, 100, "needs 921600 bytes from offset 0, but the input buffer has 100"},
      {640, 480, 0, "has 0 bytes"},
      {64, 8, 1535, "needs 1536 bytes from offset 0, but the input buffer has 1535"},
      {5, 3, 44, "has 44 bytes"},
      {5, 3, 46, "has 46 bytes"},  // Neither tight nor padded.
  };
  const Rows yuv = {
      {640, 480, 100,
       "a 640x480 NV12 frame without a video meta needs 460800 bytes from offset 0, but the input "
       "buffer has 100"},
      {640, 480, 0, "has 0 bytes"},
      {640, 480, 307'200, "has 307200 bytes"},    // The luma alone.
      {800, 480, 460'800, "needs 576000 bytes"},  // A whole frame of another size.
      {64, 8, 767, "needs 768 bytes"},
      {5, 3, 26, "has 26 bytes"},
      {5, 3, 28, "has 28 bytes"},
      {5, 3, 45, "needs 46 bytes"},
  };
  for (const auto& [width, height, size, complaint] : rgb_or_yuv(rgb, yuv)) {
    const Picture picture = noise(width, height);
    expect_gray(rig.convert(picture).get(), picture);
    rig.expect_refused(buffer_of(Bytes(size)), complaint);
    rig.restart();
  }
}
GST_END_TEST

GST_START_TEST(memory_that_cannot_be_mapped_is_an_error) {
  const Ref<GstAllocator> allocator(gst_fd_allocator_new());
  Rig rig;
  rig.negotiate(noise(64, 8));
  for (const int memories : {1, 2}) {
    Ref<GstBuffer> in(gst_buffer_new());
    for (int i = 0; i < memories; ++i) {
      gst_buffer_append_memory(in.get(),
                               gst_fd_allocator_alloc(allocator.get(), open("/dev/null", O_WRONLY),
                                                      1536 / memories, GST_FD_MEMORY_FLAG_NONE));
    }
    rig.expect_refused(std::move(in), "the input buffer's fd memory cannot be mapped for reading");
  }
}
GST_END_TEST

GST_START_TEST(a_short_output_buffer_is_an_error) {
  const Picture picture = noise(63, 8);
  // The second is the size of tight rows, which downstream would read as padded ones.
  for (const int size : {100, 63 * 8}) {
    const Ref<GstBuffer> too_short = buffer_of(Bytes(size));
    Rig rig;
    rig.downstream_allocation = [&](GstQuery* query) { offer_copies_of(too_short.get(), query); };
    rig.negotiate(picture);
    rig.expect_refused(default_frame(picture),
                       "the output buffer has " + std::to_string(size) + " bytes");
  }
}
GST_END_TEST

GST_START_TEST(caps_beyond_the_limits_are_refused_before_any_allocation) {
  PathRig rig(__i__);
  using Rows = std::vector<std::tuple<std::string, int, int, const char*>>;
  const Rows rgb = {
      {"RGB", 262'145, 1, "at most 262144 pixels, but the caps say 262145x1"},
      {"RGB", 1, 262'145, "at most 262144 pixels, but the caps say 1x262145"},
      {"RGB", G_MAXINT, G_MAXINT, "the caps say 2147483647x2147483647"},
      {"RGBx", 32'768, 16'385,
       "at most 2147483648 bytes (2 GiB), but the caps say 32768x16385 RGBx, which has "
       "2147614720"},
      {"BGR", 262'144, 2731, "which has 2147745792"},
      {"RGBA", 262'144, 262'144, "which has 274877906944"},
  };
  const Rows yuv = {
      {"NV12", 262'145, 1, "at most 262144 pixels, but the caps say 262145x1"},
      {"YUY2", 1, 262'145, "at most 262144 pixels, but the caps say 1x262145"},
      {"I420", G_MAXINT, G_MAXINT, "the caps say 2147483647x2147483647"},
      {"UYVY", 32'768, 32'769, "(2 GiB), but the caps say 32768x32769 UYVY, which has 2147549184"},
      {"Y444", 262'144, 2731, "which has 2147745792"},  // Chroma counts.
      {"P010_10LE", 262'144, 262'144, "which has 206158430208"},
  };
  for (const auto& [format, width, height, complaint] : rgb_or_yuv(rgb, yuv)) {
    rig.restart();
    rig.downstream_allocation = [](GstQuery*) { ck_abort_msg("downstream was asked for a pool"); };
    const std::string caps = video_caps(format, width, height, rig.path().from);
    rig.negotiate(caps);
    expect_contains(rig.errors().at(0), complaint);  // No buffer has come yet.

    const Ref<GstQuery> query(gst_query_new_allocation(caps_of(caps).get(), TRUE));
    fail_if(gst_pad_peer_query(rig.harness()->srcpad, query.get()));
    fail_unless_equals_int(rig.push(buffer_of(Bytes(4096))), GST_FLOW_NOT_NEGOTIATED);
    fail_unless_equals_int(gst_harness_buffers_in_queue(rig.harness()), 0);
    fail_unless_equals_uint64(rig.stats().device_allocations, 0);

    rig.downstream_allocation = nullptr;
    rig.restart();
    rig.discard_messages();
    rig.expect_converts(noise(33, 7));
  }
}
GST_END_TEST

static const Cases kCases("bad-input", [](TCase* cases) {
  add_test_of_each_path(cases, a_bad_frame_after_good_ones_is_an_error_and_a_restart_recovers);
  tcase_add_test(cases, a_short_buffer_without_a_meta_is_an_error);
  tcase_add_test(cases, memory_that_cannot_be_mapped_is_an_error);
  tcase_add_test(cases, a_short_output_buffer_is_an_error);
  add_test_of_each_path(cases, caps_beyond_the_limits_are_refused_before_any_allocation);
});
