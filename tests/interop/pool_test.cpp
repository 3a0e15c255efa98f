// The pools of CUDAMemory, and how long their frames live.
#include <algorithm>
#include <set>

#include "support/device.hpp"
#include "support/frame_rig.hpp"
#include "support/source_pool.hpp"

GST_START_TEST(upstream_is_offered_a_cuda_pool_for_every_format) {
  const Picture picture = noise(33, 7);
  MemoryRig rig(kCudaMemory, kCudaMemory);
  for (const std::string& format : device_formats()) {
    rig.negotiate_for(picture, format);
    const SourcePool pool(rig.harness());
    Ref<GstBuffer> in = pool.acquire();
    // Stock elements take a pool only if it is the stock one, in their own context.
    fail_unless(GST_IS_CUDA_BUFFER_POOL(in->pool) || format[0] == 'x');
    fail_unless(cuda_memory_of(in.get())->context == rig.context().get());
    upload(picture, format, in.get());
    rig.expect_output(rig.convert(std::move(in)).get(), picture);
  }
}
GST_END_TEST

GST_START_TEST(every_format_of_the_table_fits_the_pool_that_is_offered) {
  FrameRig rig(path_between(kCudaMemory, kCudaMemory), "", nullptr);
  for (const std::string& format : offered_formats("cudatogray", true)) {
    const Frame frame = random_frame(format, 33, 7);
    rig.prepare(frame, {});
    const SourcePool pool(rig.harness());
    Ref<GstBuffer> in = pool.acquire();
    const GstVideoMeta* meta = gst_buffer_get_video_meta(in.get());
    std::vector<Layout> layouts(frame.planes_read());
    for (std::size_t plane = 0; plane < layouts.size(); ++plane) {
      layouts[plane] = {meta->offset[plane], meta->stride[plane]};
    }
    const Bytes bytes = laid_out(frame, layouts);
    fail_unless_equals_int(gst_buffer_fill(in.get(), 0, bytes.data(), bytes.size()), bytes.size());
    rig.check(std::move(in), frame, {});
  }
}
GST_END_TEST

// Stock elements read the memory's own description as well as the meta.
GST_START_TEST(yuv_output_is_memory_of_its_own_format) {
  FrameRig rig(path_between(kCudaMemory, kCudaMemory), "", nullptr);
  for (const char* format : {"NV12", "I420"}) {
    const Ref<GstBuffer> out = rig.check(random_frame("NV12", 33, 7), {{format, "limited"}});
    fail_unless_equals_string(GST_VIDEO_INFO_NAME(&cuda_memory_of(out.get())->info), format);
  }
}
GST_END_TEST

#if GST_CHECK_VERSION(1, 24, 0)
GST_START_TEST(output_is_on_the_stream_of_downstreams_pool) {
  MemoryRig rig(kCudaMemory, kCudaMemory);
  const Ref<GstBufferPool> stock(gst_cuda_buffer_pool_new(rig.context().get()));
  GstCudaStream* stream = gst_cuda_stream_new(rig.context().get());
  GstStructure* config = gst_buffer_pool_get_config(stock.get());
  gst_buffer_pool_config_set_params(config, caps_of(video_caps("NV12", 8, 8)).get(), 96, 0, 0);
  gst_buffer_pool_config_set_cuda_stream(config, stream);
  fail_unless(gst_buffer_pool_set_config(stock.get(), config));
  rig.downstream_allocation = [&](GstQuery* query) {
    gst_query_add_allocation_pool(query, stock.get(), 96, 0, 0);
  };
  rig.negotiate_for(noise(8, 8));
  const Ref<GstBuffer> out = rig.convert(rig.frame_of(noise(8, 8)));
  fail_unless(gst_cuda_memory_get_stream(cuda_memory_of(out.get())) == stream);
  gst_cuda_stream_unref(stream);
}
GST_END_TEST
#endif

GST_START_TEST(cpu_backend_proposes_no_cuda_pool) {
  Rig rig("backend=cpu");
  rig.negotiate(noise(8, 8));
  const Ref<GstQuery> query(
      gst_query_new_allocation(caps_of(video_caps(usual_format(), 8, 8, kCudaMemory)).get(), TRUE));
  fail_if(gst_pad_peer_query(rig.harness()->srcpad, query.get()));
  fail_unless(rig.errors().empty());
}
GST_END_TEST

GST_START_TEST(output_frames_are_reused) {
  MemoryRig rig(kSystemMemory, kCudaMemory);
  rig.negotiate_for(noise(33, 7));
  std::set<const void*> pointers;
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Picture picture = noise(33, 7, seed);
    const Ref<GstBuffer> out = rig.convert(default_frame(picture));
    fail_unless(out->pool != nullptr);
    // A plain map must show this frame, and not the copy made for the buffer's last use.
    expect_gray(out.get(), picture);
    pointers.insert(DeviceView(out.get(), GST_MAP_READ).data());
  }
  fail_unless_equals_int(pointers.size(), 2);
}
GST_END_TEST

GST_START_TEST(row_padding_never_shows_what_the_device_held) {
  const Picture picture = noise(321, 241);
  MemoryRig rig(kCudaMemory, kCudaMemory);
  rig.frame_of(noise(1000, 1000));  // Freed at once, for the pool to find.
  rig.negotiate_for(picture);
  const Ref<GstBuffer> out = rig.convert(rig.frame_of(picture));
  const DeviceView view(out.get(), GST_MAP_READ);
  Bytes bytes(view.size());
  expect_success(cudaMemcpy(bytes.data(), view.data(), bytes.size(), cudaMemcpyDeviceToHost));
  Bytes expected = zero_padded(reference_gray(picture), picture.height, view.pitch());
  expected.resize(std::max(expected.size(), bytes.size()));
  expect_same(bytes, expected);
}
GST_END_TEST

GST_START_TEST(downstream_cuda_pool_never_sees_gray) {
  for (const std::string& to : {kCudaMemory, kSystemMemory}) {
    MemoryRig rig(kCudaMemory, to);
    const Ref<GstBufferPool> stock(gst_cuda_buffer_pool_new(rig.context().get()));
    const Ref<GstAllocator> allocator(gst_allocator_find(GST_CUDA_MEMORY_TYPE_NAME));
    rig.downstream_allocation = [&](GstQuery* query) {
      gst_query_add_allocation_pool(query, stock.get(), 1 << 20, 3, 5);
      gst_query_add_allocation_param(query, allocator.get(), nullptr);
    };
    const Picture picture = noise(33, 7);
    rig.negotiate_for(picture);
    const Ref<GstBuffer> out = rig.convert(rig.frame_of(picture));
    rig.expect_output(out.get(), picture);
    fail_unless(gst_buffer_get_size(out.get()) < 1 << 20);

    GstCaps* caps = nullptr;
    const Ref<GstStructure> theirs(gst_buffer_pool_get_config(stock.get()));
    gst_buffer_pool_config_get_params(theirs.get(), &caps, nullptr, nullptr, nullptr);
    fail_unless(caps == nullptr);

    guint min_buffers = 0;
    guint max_buffers = 0;
    const Ref<GstStructure> ours(gst_buffer_pool_get_config(out->pool));
    gst_buffer_pool_config_get_params(ours.get(), nullptr, nullptr, &min_buffers, &max_buffers);
    fail_unless(min_buffers == 3 && max_buffers == 5);
  }
}
GST_END_TEST

GST_START_TEST(downstream_may_limit_the_pool_to_one_frame) {
  MemoryRig rig(kCudaMemory, kCudaMemory);
  rig.downstream_allocation = [](GstQuery* query) {
    gst_query_add_allocation_pool(query, nullptr, 0, 0, 1);
  };
  rig.expect_converts(noise(33, 7));
  rig.expect_converts(noise(33, 7, 1));
}
GST_END_TEST

GST_START_TEST(output_and_its_copies_outlive_the_element_and_its_context) {
  const auto& [from, to] = kRoutes[__i__];
  std::vector<Ref<GstBuffer>> held;
  {
    MemoryRig rig(from, to, "", new_context().get());
    rig.negotiate_for(noise(1003, 769));
    for (unsigned seed = 0; seed < 4; ++seed) {
      held.push_back(rig.convert(rig.frame_of(noise(1003, 769, seed))));
    }
  }
  for (unsigned seed = 0; seed < held.size(); ++seed) {
    const Picture picture = noise(1003, 769, seed);
    const Ref<GstBuffer> copy(gst_buffer_copy_deep(held[seed].get()));
    expect_gray(held[seed].get(), picture);
    held[seed].reset();
    expect_gray(copy.get(), picture);
    if (to == kCudaMemory) {
      expect_gray_on_device(copy.get(), picture);
    }
  }
}
GST_END_TEST

static const Cases kCases("device-pools", [](TCase* cases) {
  tcase_add_test(cases, upstream_is_offered_a_cuda_pool_for_every_format);
  if (testing_rgb) {
    tcase_add_test(cases, every_format_of_the_table_fits_the_pool_that_is_offered);
    tcase_add_test(cases, yuv_output_is_memory_of_its_own_format);
  }
#if GST_CHECK_VERSION(1, 24, 0)
  tcase_add_test(cases, output_is_on_the_stream_of_downstreams_pool);
#endif
  tcase_add_test(cases, cpu_backend_proposes_no_cuda_pool);
  tcase_add_test(cases, output_frames_are_reused);
  tcase_add_test(cases, row_padding_never_shows_what_the_device_held);
  tcase_add_test(cases, downstream_cuda_pool_never_sees_gray);
  tcase_add_test(cases, downstream_may_limit_the_pool_to_one_frame);
  tcase_add_loop_test(cases, output_and_its_copies_outlive_the_element_and_its_context, 0,
                      kRoutes.size());
});
