// One CUDA context for the element, its neighbours and the application.
#include <gst/app/gstappsink.h>

#include "support/device.hpp"

static void expect_works_in(MemoryRig& rig, GstCudaContext* context, unsigned seed = 0) {
  const Picture picture = noise(33, 7, seed);
  rig.negotiate_for(picture);
  const Ref<GstBuffer> out = rig.convert(device_frame(context, picture));
  rig.expect_output(out.get(), picture);
  fail_unless(!gst_is_cuda_memory(gst_buffer_peek_memory(out.get(), 0)) ||
              cuda_memory_of(out.get())->context == context);
  fail_unless(rig.context().get() == context);
}

GST_START_TEST(alone_it_asks_and_then_announces_the_primary_context) {
  MemoryRig rig(kCudaMemory, kCudaMemory);
  const auto requests = rig.messages(GST_MESSAGE_NEED_CONTEXT);
  const gchar* type = nullptr;
  fail_unless(requests.size() == 1 && gst_message_parse_context_type(requests[0].get(), &type));
  fail_unless_equals_string(type, "gst.cuda.context");

  const auto announcements = rig.messages(GST_MESSAGE_HAVE_CONTEXT);
  fail_unless_equals_int(announcements.size(), 1);
  GstContext* announced = nullptr;
  gst_message_parse_have_context(announcements[0].get(), &announced);
  const Ref<GstCudaContext> context = cuda_context_in(Ref<GstContext>(announced).get());
  fail_unless(context_of(rig.pad("sink").get()) == context);
  fail_unless(context_of(rig.pad("src").get()) == context);
  expect_works_in(rig, context.get());

  // cudaSetDevice puts the primary context in the place of the one on top of the stack.
  CUcontext primary = nullptr;
  gst_cuda_context_push(context.get());
  expect_success(cudaSetDevice(0));
  gst_cuda_context_pop(&primary);
  fail_unless(gst_cuda_context_get_handle(context.get()) == primary);
}
GST_END_TEST

GST_START_TEST(cpu_backend_leaves_contexts_alone) {
  MemoryRig rig(kSystemMemory, kSystemMemory, "backend=cpu");
  fail_unless(rig.messages(GST_MESSAGE_NEED_CONTEXT).empty());
  fail_unless(rig.messages(GST_MESSAGE_HAVE_CONTEXT).empty());
  fail_unless(rig.context() == nullptr);
}
GST_END_TEST

GST_START_TEST(the_applications_context_is_used_at_every_start) {
  const Ref<GstCudaContext> context = new_context();
  MemoryRig rig(kCudaMemory, kCudaMemory, "", context.get());
  for (int run = 0; run < 2; ++run) {
    fail_unless(rig.context() == context);
    expect_works_in(rig, context.get());
    rig.restart();
  }
  fail_unless(rig.messages(GST_MESSAGE_HAVE_CONTEXT).empty());
}
GST_END_TEST

GST_START_TEST(the_application_may_answer_the_message) {
  const Ref<GstCudaContext> context = new_context();
  Element element;
  const auto answer = [](GstBus*, GstMessage* message, gpointer ours) {
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_NEED_CONTEXT) {
      gst_element_set_context(GST_ELEMENT(message->src),
                              as_gst_context(GST_CUDA_CONTEXT(ours)).get());
    }
    return GST_BUS_PASS;
  };
  gst_bus_set_sync_handler(GST_ELEMENT_BUS(element.get()), answer, context.get(), nullptr);
  fail_unless(element.start());
  fail_unless(context_of(element.pad("src").get()) == context);
  fail_unless(element.messages(GST_MESSAGE_HAVE_CONTEXT).empty());
}
GST_END_TEST

GST_START_TEST(a_neighbors_context_is_used) {
  const bool upstream = __i__ == 0;
  const Ref<GstCudaContext> context = new_context();
  const Ref<GstPad> neighbor(
      GST_PAD(gst_object_ref_sink(gst_pad_new("neighbor", upstream ? GST_PAD_SRC : GST_PAD_SINK))));
  const auto answer = [](GstPad* pad, GstObject*, GstQuery* query) -> gboolean {
    if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT) {
      return gst_pad_query_default(pad, nullptr, query);
    }
    gst_query_set_context(query, as_gst_context(GST_CUDA_CONTEXT(pad->querydata)).get());
    return TRUE;
  };
  gst_pad_set_query_function_full(neighbor.get(), answer, context.get(), nullptr);

  Element element;
  expect_success(upstream ? gst_pad_link(neighbor.get(), element.pad("sink").get())
                          : gst_pad_link(element.pad("src").get(), neighbor.get()));
  fail_unless(element.start());
  fail_unless(context_of(element.pad(upstream ? "src" : "sink").get()) == context);
  fail_unless(element.messages(GST_MESSAGE_NEED_CONTEXT).empty());
}
GST_END_TEST

GST_START_TEST(input_from_other_contexts_is_converted_there) {
  MemoryRig rig(kCudaMemory, __i__ == 0 ? kCudaMemory : kSystemMemory);
  const Ref<GstCudaContext> first = rig.context();
  for (unsigned round = 0; round < 3; ++round) {
    // Each of these is destroyed in its turn, and the next may get its address.
    const Ref<GstCudaContext> other = new_context();
    expect_works_in(rig, other.get(), round);
    expect_works_in(rig, other.get(), round + 10);
    expect_works_in(rig, first.get(), round + 20);
  }
}
GST_END_TEST

GST_START_TEST(another_wrapper_of_our_context_is_no_change) {
  MemoryRig rig(kCudaMemory, kSystemMemory);
  const Picture picture = noise(33, 7);
  rig.negotiate_for(picture);
  const Ref<GstCudaContext> wrapper(
      gst_cuda_context_new_wrapped(CUcontext(gst_cuda_context_get_handle(rig.context().get())), 0));
  rig.expect_output(rig.convert(device_frame(wrapper.get(), picture)).get(), picture);
  fail_unless_equals_uint64(rig.stats().device_allocations, 1);
}
GST_END_TEST

namespace {

// An endless stream of red frames, as grey in CUDAMemory.
class RedPipeline {
 public:
  explicit RedPipeline(GstCudaContext* context)
      : pipeline_(GST_ELEMENT(gst_object_ref_sink(
            gst_parse_launch(("videotestsrc pattern=red ! " + video_caps(usual_format(), 33, 7) +
                              " ! " + element_name() + " backend=cuda ! " + kCudaMemory +
                              " ! appsink name=sink sync=false max-buffers=2")
                                 .c_str(),
                             nullptr)))) {
    if (context != nullptr) {
      gst_element_set_context(pipeline_.get(), as_gst_context(context).get());
    }
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  }
  ~RedPipeline() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  Ref<GstBuffer> pull() const {
    const Ref<GstElement> sink(gst_bin_get_by_name(GST_BIN(pipeline_.get()), "sink"));
    g_autoptr(GstSample) sample =
        gst_app_sink_try_pull_sample(GST_APP_SINK(sink.get()), 60 * GST_SECOND);
    fail_unless(sample != nullptr);
    return Ref<GstBuffer>(gst_buffer_ref(gst_sample_get_buffer(sample)));
  }

 private:
  Ref<GstElement> pipeline_;
};

}  // namespace

GST_START_TEST(destroying_one_pipeline_leaves_the_other_running) {
  // The context is the application's, which lets go of it, or the one that the first announced.
  auto first = std::make_unique<RedPipeline>(__i__ == 0 ? new_context().get() : nullptr);
  GstCudaContext* shared = cuda_memory_of(first->pull().get())->context;
  const RedPipeline second(shared);
  second.pull();
  first.reset();

  const Picture picture = plain(33, 7, red());
  for (int frame = 0; frame < 50; ++frame) {
    const Ref<GstBuffer> out = second.pull();
    fail_unless(cuda_memory_of(out.get())->context == shared);
    expect_gray_on_device(out.get(), picture);
  }
}
GST_END_TEST

static const Cases kCases("sharing", [](TCase* cases) {
  tcase_add_test(cases, alone_it_asks_and_then_announces_the_primary_context);
  tcase_add_test(cases, cpu_backend_leaves_contexts_alone);
  tcase_add_test(cases, the_applications_context_is_used_at_every_start);
  tcase_add_test(cases, the_application_may_answer_the_message);
  tcase_add_loop_test(cases, a_neighbors_context_is_used, 0, 2);
  tcase_add_loop_test(cases, input_from_other_contexts_is_converted_there, 0, 2);
  tcase_add_test(cases, another_wrapper_of_our_context_is_no_change);
  tcase_add_loop_test(cases, destroying_one_pipeline_leaves_the_other_running, 0, 2);
});
