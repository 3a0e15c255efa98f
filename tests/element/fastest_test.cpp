// `backend=fastest` with a GPU: each frame's route, and the same bytes on all of them.
#include "core/route.hpp"
#include "support/fixed_pool.hpp"
#include "support/frame_rig.hpp"
#include "support/pinned.hpp"
#include "support/pipeline.hpp"

static RouteCounts routes_of(const MemoryPath& path, guint64 frames) {
  return !is_pageable(path)         ? RouteCounts{.gpu = frames}
         : path.to == kSystemMemory ? RouteCounts{.cpu = frames}
                                    : RouteCounts{.cpu_then_upload = frames};
}

GST_START_TEST(pinned_frames_for_a_pageable_pool_try_both_routes) {
  const Ref<GstBuffer> pageable = buffer_of(Bytes(96UL * 96));
  FrameRig rig({kSystemMemory, kSystemMemory, store_in_pinned_memory}, "backend=fastest", nullptr);
  rig.downstream_allocation = [&](GstQuery* query) { offer_copies_of(pageable.get(), query); };
  for (unsigned seed = 0; seed < 8; ++seed) {
    rig.check(random_frame("NV12", 96, 96, seed));
  }
  fail_unless(rig.frames_by_route() == (RouteCounts{.gpu = 4, .cpu = 4}));
}
GST_END_TEST

// The times are made up. Every fifth frame meets a busy spell.
GST_START_TEST(a_trial_follows_the_faster_route_as_that_changes) {
  using cudagray::Route;
  cudagray::RouteTrial trial;
  for (const auto& [gpu, cpu, best] : {std::tuple{300, 90, Route::kCpu},
                                       {90, 300, Route::kGpu},
                                       {100, 88, Route::kCpu},
                                       {100, 98, Route::kGpu}}) {
    int on_the_other = 0;
    for (int frame = 0; frame < 3 * 1024; ++frame) {
      const Route route = trial.next();
      on_the_other += frame >= 2 * 1024 && route != best ? 1 : 0;
      trial.record(std::chrono::microseconds((route == Route::kGpu ? gpu : cpu) +
                                             (frame % 5 == 0 ? 999 : 0)));
    }
    fail_unless_equals_int(on_the_other, 4);
  }
}
GST_END_TEST

GST_START_TEST(each_path_takes_its_route_and_is_timed) {
  PathRig rig(__i__, "backend=fastest n-threads=3");
  const Picture picture = noise(1283, 719);  // In several bands.
  rig.expect_converts(picture);
  rig.set("timing", "true");
  rig.expect_converts(noise(1283, 719, 1));
  fail_unless(rig.stats().backend == "fastest");
  const RouteCounts routes = routes_of(rig.path(), 2);
  fail_unless(rig.frames_by_route() == routes);
  fail_unless(rig.warnings().empty());

  fail_unless_equals_int(rig.messages(GST_MESSAGE_ELEMENT).size(), 1);
  fail_unless((rig.stat("mean-upload-time") > 0) == (rig.from_host() && routes.cpu == 0));
  fail_unless((rig.stat("mean-download-time") > 0) ==
              (rig.path().to == kSystemMemory && routes.gpu > 0));
  fail_unless(rig.stat("mean-kernel-time") > 0);
  fail_unless(routes.gpu > 0 || rig.stat("mean-kernel-time") <= rig.stat("mean-total-time"));
}
GST_END_TEST

GST_START_TEST(a_stream_changes_route_with_each_frame_and_allocates_nothing) {
  PathRig rig(__i__, "backend=fastest");
  rig.negotiate_for(noise(161, 121));
  const guint64 allocations = rig.stats().device_allocations;
  for (unsigned frame = 0; frame < 9; ++frame) {
    const Picture picture = noise(161, 121, frame);
    const Layout layout{0, 161L * pixel_size()};
    const auto store = frame % 3 == 0 ? store_in_pinned_memory : store_in_pageable_memory;
    Ref<GstBuffer> in = store(rig, packed(picture, usual_format()));
    add_video_meta(in.get(), usual_format(), 161, 121, layout);
    rig.expect_output(rig.convert(std::move(in)).get(), picture);
  }
  RouteCounts routes = routes_of(rig.path(), 6);
  routes.gpu = 3;
  fail_unless(rig.frames_by_route() == routes);
  fail_unless_equals_uint64(rig.stats().device_allocations, allocations);
}
GST_END_TEST

GST_START_TEST(pageable_frames_of_every_kind_reach_every_output) {
  FrameRig rig(__i__, "backend=fastest n-threads=3");
  guint64 frames = 0;
  for (const std::string& format : kEachKindOfFormat) {
    const Frame frame = random_frame(format, 1284, 642);
    const Recipe recipe{kOutputs[frames / 4 % kOutputs.size()], "limited"};
    for (const Recipe& sized :
         {recipe, recipe.at(428, 214), recipe.at(1001, 833), recipe.at(77, 45, "nearest")}) {
      rig.check(frame, sized);
      ++frames;
    }
  }
  fail_unless(rig.frames_by_route() == routes_of(rig.path(), frames));
}
GST_END_TEST

GST_START_TEST(a_frame_that_passes_unchanged_takes_no_route) {
  FrameRig rig(0, "backend=fastest");
  rig.check(random_frame("GRAY8", 64, 8));
  fail_unless_equals_uint64(rig.stats().frames_converted, 1);
  fail_unless(rig.frames_by_route() == RouteCounts{});
}
GST_END_TEST

// The first source draws into the proposed pool, and the second never hears of it.
GST_START_TEST(stock_sources_take_their_routes) {
  for (const auto& [between, field] : {std::pair{"identity", "frames-on-gpu"},
                                       {"identity drop-allocation=true", "frames-on-cpu"}}) {
    const Pipeline pipeline("videotestsrc num-buffers=3 pattern=red ! " +
                                video_caps(usual_format(), 8, 2) + " ! " + between,
                            "fakesink");
    const Ref<GstElement> gray = pipeline.element("gray");
    gst_util_set_object_arg(G_OBJECT(gray.get()), "backend", "fastest");
    Ref<GstBuffer> out;
    pipeline.keep_first("gray", "src", out);
    pipeline.run();
    fail_unless_equals_uint64(uint64_field(stats_of(gray.get()).get(), field), 3);
    expect_same(bytes_of(out.get()), Bytes(16, 76));
  }
}
GST_END_TEST

static const Cases kCases("fastest", [](TCase* cases) {
  add_test_of_each_path(cases, each_path_takes_its_route_and_is_timed);
  for (int path = 0; path < path_count(); ++path) {
    if (is_pageable(path_at(path))) {
      tcase_add_loop_test(cases, a_stream_changes_route_with_each_frame_and_allocates_nothing, path,
                          path + 1);
    }
    if (testing_rgb && is_pageable(path_at(path))) {
      tcase_add_loop_test(cases, pageable_frames_of_every_kind_reach_every_output, path, path + 1);
    }
  }
  if (testing_rgb) {
    tcase_add_test(cases, pinned_frames_for_a_pageable_pool_try_both_routes);
    tcase_add_test(cases, a_trial_follows_the_faster_route_as_that_changes);
    tcase_add_test(cases, a_frame_that_passes_unchanged_takes_no_route);
  }
  tcase_add_test(cases, stock_sources_take_their_routes);
});
