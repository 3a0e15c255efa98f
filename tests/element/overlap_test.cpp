// Frames that are cut into bands, from and to pinned and pageable memory.
#include <cuda_runtime_api.h>

#include <barrier>
#include <thread>

#include "support/band_edges.hpp"
#include "support/fixed_pool.hpp"
#include "support/rig.hpp"
#include "support/source_pool.hpp"

namespace {

enum class Pinning { kNone, kWhole, kStart, kBothEnds };
enum class Flip { kNone, kInput, kOutput };

// A buffer that is pinned as an application would pin it.
class HostFrame {
 public:
  HostFrame(Bytes bytes, Pinning pinning) : bytes_(std::move(bytes)) {
    const std::size_t part = bytes_.size() / 4;
    if (pinning != Pinning::kNone) {
      pin(0, pinning == Pinning::kWhole ? bytes_.size() : part);
    }
    if (pinning == Pinning::kBothEnds) {
      pin(bytes_.size() - part, part);
    }
  }

  ~HostFrame() {
    for (void* part : pinned_) {
      fail_unless_equals_int(cudaHostUnregister(part), cudaSuccess);
    }
  }

  Bytes& bytes() { return bytes_; }

  Ref<GstBuffer> wrapped(const std::string& format, const Picture& picture, Layout layout) {
    Ref<GstBuffer> buffer(gst_buffer_new_wrapped_full({}, bytes_.data(), bytes_.size(), 0,
                                                      bytes_.size(), nullptr, nullptr));
    add_video_meta(buffer.get(), format, picture.width, picture.height, layout);
    return buffer;
  }

 private:
  void pin(std::size_t offset, std::size_t size) {
    void* part = pinned_.emplace_back(&bytes_[offset]);
    fail_unless_equals_int(cudaHostRegister(part, size, cudaHostRegisterPortable), cudaSuccess);
  }

  Bytes bytes_;
  std::vector<void*> pinned_;
};

// Checks the bytes around the output's rows too.
void expect_converts(Rig& rig, const Picture& picture, const std::string& format, Pinning from,
                     Pinning to, std::ptrdiff_t output_alignment = 4, Flip flip = Flip::kNone) {
  Layout in_layout{3, picture.width * pixel_size(format) + 5};
  Layout out_layout{output_alignment * 16UL,
                    (picture.width / output_alignment + 1) * output_alignment};
  if (flip != Flip::kNone) {
    Layout& flipped = flip == Flip::kInput ? in_layout : out_layout;
    flipped = bottom_up(flipped, picture.height);
  }
  const Bytes expected = laid_out(reference_gray(picture), picture.height, out_layout);
  HostFrame in(laid_out(packed(picture, format), picture.height, in_layout), from);
  HostFrame out(Bytes(expected.size(), kCanary), to);

  rig.downstream_allocation = [&](GstQuery* query) {
    offer_memory_of(out.wrapped("GRAY8", picture, out_layout).get(), query);
  };
  gst_harness_push_upstream_event(rig.harness(), gst_event_new_reconfigure());
  rig.negotiate(picture, format);
  rig.convert(in.wrapped(format, picture, in_layout));
  rig.downstream_allocation = nullptr;
  expect_same(out.bytes(), expected,
              std::to_string(picture.width) + "x" + std::to_string(picture.height) +
                  " from pinning " + std::to_string(int(from)) + " to " + std::to_string(int(to)));
}

}  // namespace

GST_START_TEST(band_edges_between_pinned_and_pageable_memory) {
  const auto [width, height] = kBandEdges.at(__i__);
  fail_unless_equals_int(cudaSetDevice(0), cudaSuccess);
  Rig rig;
  unsigned seed = 0;  // New pixels each time, so that a stale band cannot pass.
  for (const Pinning from : {Pinning::kWhole, Pinning::kNone}) {
    for (const Pinning to : {Pinning::kWhole, Pinning::kNone}) {
      expect_converts(rig, noise(width, height, ++seed), usual_format(), from, to);
    }
  }
  expect_converts(rig, noise(width, height, ++seed), wider_format(), Pinning::kWhole,
                  Pinning::kWhole, 1);
  rig.set("timing", "true");
  expect_converts(rig, noise(width, height, ++seed), wider_format(), Pinning::kNone, Pinning::kNone,
                  1);
}
GST_END_TEST

GST_START_TEST(bottom_up_frames_in_bands) {
  fail_unless_equals_int(cudaSetDevice(0), cudaSuccess);
  Rig rig;
  unsigned seed = 0;
  for (const Pinning pinning : {Pinning::kWhole, Pinning::kNone, Pinning::kStart}) {
    for (const Flip flip : {Flip::kInput, Flip::kOutput}) {
      expect_converts(rig, noise(2557, 1601, ++seed), usual_format(), pinning, pinning, 4, flip);
    }
  }
}
GST_END_TEST

GST_START_TEST(frames_that_are_pinned_in_part) {
  fail_unless_equals_int(cudaSetDevice(0), cudaSuccess);
  Rig rig;
  for (const Pinning pinning : {Pinning::kStart, Pinning::kBothEnds}) {
    expect_converts(rig, noise(1283, 719, unsigned(pinning)), usual_format(), pinning, pinning);
  }
}
GST_END_TEST

// Enough of them that each finds PCIe busy with the others' frames.
GST_START_TEST(many_streams_at_once) {
  const Picture picture = noise(1920, 1080);
  const Bytes pixels = packed(picture, usual_format());
  const std::array expected = {reference_gray(picture, kMethods[0]),
                               reference_gray(picture, kMethods[1])};
  constexpr int kStreams = 8;
  std::barrier together(kStreams);
  std::vector<std::jthread> streams(kStreams);
  for (int stream = 0; stream < kStreams; ++stream) {
    streams[stream] = std::jthread([&, stream] {
      Rig rig;
      rig.negotiate(picture);
      const SourcePool pool(rig.harness());
      const Ref<GstBuffer> in = stream % 4 == 0 ? buffer_of(pixels) : pool.acquire();
      gst_buffer_fill(in.get(), 0, pixels.data(), pixels.size());
      for (int frame = 0; frame < 6; ++frame) {
        rig.set("method", kMethods[frame % 2]);
        together.arrive_and_wait();
        const Ref<GstBuffer> out = rig.convert(again(in));
        expect_same(bytes_of(out.get()), expected[frame % 2]);
      }
    });
  }
}
GST_END_TEST

static const Cases kCases("overlap", [](TCase* cases) {
  tcase_add_loop_test(cases, band_edges_between_pinned_and_pageable_memory, 0, kBandEdges.size());
  tcase_add_test(cases, bottom_up_frames_in_bands);
  tcase_add_test(cases, frames_that_are_pinned_in_part);
  if (testing_rgb) {
    tcase_add_test(cases, many_streams_at_once);
  }
});
