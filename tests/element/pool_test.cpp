// Which memory frames live in, and for how long.
#include <algorithm>
#include <optional>

#include "support/pipeline.hpp"
#include "support/rig.hpp"
#include "support/source_pool.hpp"

static bool is_ours(GstBufferPool* pool) {
  return pool != nullptr && std::string(G_OBJECT_TYPE_NAME(pool)) == "GstCudaGrayPool";
}

GST_START_TEST(upstream_is_offered_a_pool_and_video_meta) {
  const Rig rig;
  rig.negotiate(noise(33, 7));
  const Ref<GstCaps> caps = caps_of(video_caps(usual_format(), 33, 7));
  const Ref<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
  fail_unless(gst_pad_peer_query(rig.harness()->srcpad, query.get()));
  fail_unless(gst_query_find_allocation_meta(query.get(), GST_VIDEO_META_API_TYPE, nullptr));
  fail_if(gst_query_find_allocation_meta(query.get(), GST_VIDEO_CROP_META_API_TYPE, nullptr));

  GstBufferPool* pool = nullptr;
  guint size = 0;
  gst_query_parse_nth_allocation_pool(query.get(), 0, &pool, &size, nullptr, nullptr);
  const Ref<GstBufferPool> owner(pool);
  fail_unless(is_ours(pool));
  fail_unless(gst_buffer_pool_has_option(pool, GST_BUFFER_POOL_OPTION_VIDEO_META));
  fail_unless_equals_int(size, rgb_or_yuv(700, 432));
}
GST_END_TEST

GST_START_TEST(query_about_other_caps_fails_without_an_error) {
  Rig rig;
  rig.negotiate(noise(8, 8));
  for (const std::string& text : {video_caps(refused(other_elements_format()), 8, 8),
                                  video_caps("RGB8P", 8, 8), std::string("audio/x-raw")}) {
    const Ref<GstCaps> caps = caps_of(text);
    const Ref<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
    fail_if(gst_pad_peer_query(rig.harness()->srcpad, query.get()));
  }
  fail_unless(rig.errors().empty());
}
GST_END_TEST

GST_START_TEST(stock_neighbors_use_our_pools) {
  const auto [in, out] =
      run_between("videotestsrc num-buffers=3", "videoconvert ! video/x-raw,format=RGB ! fakesink");
  fail_unless(is_ours(in->pool));
  fail_unless(is_ours(out->pool));
  fail_unless(gst_buffer_get_video_meta(in.get()));
  fail_unless(gst_buffer_get_video_meta(out.get()));
}
GST_END_TEST

GST_START_TEST(downstream_row_alignment_is_honored) {
  const Ref<GstBufferPool> pool = aligned_pool(33, 7, 64);
  Rig rig;
  rig.downstream_allocation = [&](GstQuery* query) {
    gst_query_add_allocation_pool(query, pool.get(), 64 * 7, 0, 0);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  };
  const Picture picture = noise(33, 7);
  const Ref<GstBuffer> out = rig.convert(picture);
  fail_unless(out->pool == pool.get());
  fail_unless_equals_int(gst_buffer_get_video_meta(out.get())->stride[0], 64);
  expect_gray(out.get(), picture);
}
GST_END_TEST

struct MarkingAllocator {
  GstAllocator parent;
};
struct MarkingAllocatorClass {
  GstAllocatorClass parent;
};
G_DEFINE_TYPE(MarkingAllocator, marking_allocator, GST_TYPE_ALLOCATOR)

static void marking_allocator_init(MarkingAllocator*) {}
static void marking_allocator_class_init(MarkingAllocatorClass* klass) {
  klass->parent.alloc = [](GstAllocator*, gsize size, GstAllocationParams* params) {
    GstMemory* memory = gst_allocator_alloc(nullptr, size, params);
    GST_MINI_OBJECT_FLAG_SET(memory, GST_MEMORY_FLAG_LAST);
    GstMapInfo map;
    gst_memory_map(memory, &map, GST_MAP_WRITE);
    std::fill_n(map.data, map.size, kCanary);
    gst_memory_unmap(memory, &map);
    return memory;
  };
}

GST_START_TEST(downstream_allocator_is_honored) {
  const Ref<GstAllocator> allocator(
      GST_ALLOCATOR(gst_object_ref_sink(g_object_new(marking_allocator_get_type(), nullptr))));
  Rig rig;
  rig.downstream_allocation = [&](GstQuery* query) {
    gst_query_add_allocation_param(query, allocator.get(), nullptr);
  };
  const Picture picture = noise(33, 7);
  const Ref<GstBuffer> out = rig.convert(picture);
  fail_unless(GST_MEMORY_FLAG_IS_SET(gst_buffer_peek_memory(out.get(), 0), GST_MEMORY_FLAG_LAST));
  expect_same(bytes_of(out.get()), zero_padded(reference_gray(picture), 7, 36));
}
GST_END_TEST

struct FullAllocator : MarkingAllocator {};
struct FullAllocatorClass : MarkingAllocatorClass {};
G_DEFINE_TYPE(FullAllocator, full_allocator, GST_TYPE_ALLOCATOR)

static void full_allocator_init(FullAllocator*) {}
static void full_allocator_class_init(FullAllocatorClass* klass) {
  klass->parent.alloc = [](GstAllocator*, gsize, GstAllocationParams*) -> GstMemory* {
    return nullptr;
  };
}

GST_START_TEST(an_input_pool_that_cannot_allocate_says_so) {
  const Ref<GstAllocator> full(
      GST_ALLOCATOR(gst_object_ref_sink(g_object_new(full_allocator_get_type(), nullptr))));
  std::optional<Rig> rig(std::in_place);
  rig->negotiate(noise(33, 7));
  const SourcePool pool(rig->harness(), full.get());
  fail_if(pool.try_acquire());
  expect_contains(
      rig->only_error(),
      std::string("Cannot allocate an input frame: the buffer pool cannot provide a frame of ") +
          rgb_or_yuv("700", "432") + " bytes in system memory");
  rig.reset();
  fail_if(pool.try_acquire());  // The pool outlives the element.
}
GST_END_TEST

GST_START_TEST(downstream_allocation_params_are_honored) {
  Rig rig;
  rig.downstream_allocation = [](GstQuery* query) {
    GstAllocationParams params{};
    params.align = 4095;
    params.prefix = 8192;
    params.padding = 100;
    gst_query_add_allocation_param(query, nullptr, &params);
  };
  const Picture picture = noise(33, 7);
  const Ref<GstBuffer> out = rig.convert(picture);
  GstMapInfo map;
  fail_unless(gst_buffer_map(out.get(), &map, GST_MAP_READ));
  fail_unless_equals_int(reinterpret_cast<std::uintptr_t>(map.data) % 4096, 0);
  fail_unless(map.memory->offset >= 8192 && map.maxsize >= map.size + 100);
  gst_buffer_unmap(out.get(), &map);
  expect_gray(out.get(), picture);
}
GST_END_TEST

GST_START_TEST(our_row_padding_is_zero) {
  const Picture white{1, 2, {{255, 255, 255}, {255, 255, 255}}};
  expect_same(bytes_of(Rig().convert(white).get()), {255, 0, 0, 0, 255, 0, 0, 0});
}
GST_END_TEST

GST_START_TEST(padding_that_downstream_wrote_is_cleared_for_the_next_frame) {
  for (const auto& [width, height, stride] : {std::tuple{321, 241, 324}, {1915, 1081, 1916}}) {
    Rig rig;
    Ref<GstBuffer> first = rig.convert(noise(width, height));
    const GstMemory* memory = gst_buffer_peek_memory(first.get(), 0);
    gst_buffer_memset(first.get(), 0, kCanary, gst_buffer_get_size(first.get()));
    first.reset();

    const Picture picture = noise(width, height, 1);
    const Ref<GstBuffer> second = rig.convert(default_frame(picture));
    fail_unless(gst_buffer_peek_memory(second.get(), 0) == memory);
    expect_same(bytes_of(second.get()), zero_padded(reference_gray(picture), height, stride));
  }
}
GST_END_TEST

GST_START_TEST(output_outlives_the_element) {
  std::vector<Ref<GstBuffer>> held;
  {
    Rig rig;
    for (unsigned seed = 0; seed < 5; ++seed) {
      held.push_back(rig.convert(noise(321, 241, seed)));
    }
  }
  for (unsigned seed = 0; seed < 5; ++seed) {
    const Ref<GstBuffer> copy(gst_buffer_copy_deep(held[seed].get()));
    expect_gray(held[seed].get(), noise(321, 241, seed));
    held[seed].reset();
    expect_gray(copy.get(), noise(321, 241, seed));
  }
}
GST_END_TEST

static const Cases kCases("pools", [](TCase* cases) {
  tcase_add_test(cases, upstream_is_offered_a_pool_and_video_meta);
  tcase_add_test(cases, query_about_other_caps_fails_without_an_error);
  tcase_add_test(cases, stock_neighbors_use_our_pools);
  tcase_add_test(cases, downstream_row_alignment_is_honored);
  tcase_add_test(cases, downstream_allocator_is_honored);
  tcase_add_test(cases, an_input_pool_that_cannot_allocate_says_so);
  tcase_add_test(cases, downstream_allocation_params_are_honored);
  tcase_add_test(cases, our_row_padding_is_zero);
  tcase_add_test(cases, padding_that_downstream_wrote_is_cleared_for_the_next_frame);
  tcase_add_test(cases, output_outlives_the_element);
});
