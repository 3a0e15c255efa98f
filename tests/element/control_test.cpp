// Seeks, flushes, EOS and NULL in mid-stream. A hang meets the case's timeout.
#include <future>

#include "support/memory_paths.hpp"
#include "support/pipeline.hpp"
#include "support/usage.hpp"

namespace {

// Endless red frames, as fast as they go, into system memory (0) or CUDAMemory (1).
// The sink has the caps, because a capsfilter can post an error if it is stopped as it starts.
struct RedPipeline : Pipeline {
  explicit RedPipeline(int output)
      : Pipeline("videotestsrc pattern=red ! queue",
                 "queue ! appsink name=sink sync=false max-buffers=1 drop=true wait-on-eos=false "
                 "caps=\"" +
                     (output == 0 ? kSystemMemory : kCudaMemory) + ",width=640,height=480\"") {
    g_object_set(element("gray").get(), "n-threads", 3, nullptr);
  }

  // Returns the time of the sink's last frame.
  GstClockTime expect_red() const {
    GstSample* sample = nullptr;
    g_object_get(element("sink").get(), "last-sample", &sample, nullptr);
    fail_unless(sample != nullptr);
    GstBuffer* frame = gst_sample_get_buffer(sample);
    expect_same(gray_rows(frame, 640, 480), Bytes(640UL * 480, 76));
    const GstClockTime time = frame->pts;
    gst_sample_unref(sample);
    return time;
  }
};

void flush(const Rig& rig, const std::function<void()>& meanwhile) {
  gst_harness_push_event(rig.harness(), gst_event_new_flush_start());
  meanwhile();
  gst_harness_push_event(rig.harness(), gst_event_new_flush_stop(TRUE));
}

// A pool with an acquire_buffer of its own, which ignores DONTWAIT and can end the stream.
struct OwnWayPool {
  GstBufferPool parent;
  bool ended;
  int requests;
};
struct OwnWayPoolClass {
  GstBufferPoolClass parent;
};
G_DEFINE_TYPE(OwnWayPool, own_way_pool, GST_TYPE_BUFFER_POOL)

void own_way_pool_init(OwnWayPool*) {}
void own_way_pool_class_init(OwnWayPoolClass* klass) {
  klass->parent.acquire_buffer = [](GstBufferPool* pool, GstBuffer** frame,
                                    GstBufferPoolAcquireParams*) {
    auto* self = reinterpret_cast<OwnWayPool*>(pool);
    g_atomic_int_inc(&self->requests);
    return self->ended ? GST_FLOW_EOS
                       : GST_BUFFER_POOL_CLASS(own_way_pool_parent_class)
                             ->acquire_buffer(pool, frame, nullptr);
  };
}

Ref<GstBufferPool> own_way_pool() {
  return Ref<GstBufferPool>(
      GST_BUFFER_POOL(gst_object_ref_sink(g_object_new(own_way_pool_get_type(), nullptr))));
}

// For frames of 33x7. A limit of 0 is none.
void offer(Rig& rig, GstBufferPool* pool, guint limit) {
  rig.downstream_allocation = [=](GstQuery* query) {
    gst_query_add_allocation_pool(query, pool, 64 * 7, 0, limit);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  };
}

}  // namespace

GST_START_TEST(seeks_while_playing_and_paused) {
  const RedPipeline pipeline(__i__);
  for (int place = 40; place > 0; --place) {
    const GstState state = place % 4 == 0 ? GST_STATE_PAUSED : GST_STATE_PLAYING;
    pipeline.set_state(state);
    fail_unless(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                        place * GST_SECOND));
    pipeline.set_state(state);
    if (state == GST_STATE_PAUSED) {
      fail_unless_equals_uint64(pipeline.expect_red(), place * GST_SECOND);
    }
  }
  gst_element_send_event(pipeline.get(), gst_event_new_eos());
  pipeline.wait_for_eos();
  pipeline.expect_red();
}
GST_END_TEST

GST_START_TEST(eos_and_null_at_any_moment) {
  const RedPipeline pipeline(__i__);
  for (int turn = 0; turn < 30; ++turn) {
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
    g_usleep(turn * 200UL);
    if (turn % 3 == 2) {
      pipeline.set_state(GST_STATE_PLAYING);
      gst_element_send_event(pipeline.get(), gst_event_new_eos());
      pipeline.wait_for_eos();
      pipeline.expect_red();
    }
    pipeline.set_state(GST_STATE_READY);
    pipeline.expect_no_error();
    pipeline.set_state(GST_STATE_NULL);
  }
}
GST_END_TEST

GST_START_TEST(a_flush_or_null_wakes_a_thread_that_waits_for_an_output_frame) {
  PathRig rig(__i__);
  rig.downstream_allocation = [](GstQuery* query) {
    gst_query_add_allocation_pool(query, nullptr, 0, 0, 2);
  };
  for (unsigned turn = 0; turn < 12; ++turn) {
    const Picture picture = noise(33, 7, turn);
    const Ref<GstBuffer> in = rig.frame_of(picture);
    rig.negotiate_for(picture);
    // Nothing is pulled, so the third frame waits.
    std::future<GstFlowReturn> stream = std::async(std::launch::async, [&] {
      GstFlowReturn flow = GST_FLOW_OK;
      while (flow == GST_FLOW_OK) {
        flow = rig.push(again(in));
      }
      return flow;
    });
    if (turn % 3 != 0) {  // Otherwise it may be anywhere.
      wait_until([&] { return gst_harness_buffers_in_queue(rig.harness()) == 2; });
      g_usleep(10'000);
    }
    if (turn % 2 == 0) {
      flush(rig, [&] { stream.wait(); });
    } else {
      rig.stop();
      stream.wait();
      rig.restart();
    }
    fail_unless_equals_int(stream.get(), GST_FLOW_FLUSHING);
    while (const Ref<GstBuffer> out{gst_harness_try_pull(rig.harness())}) {
      expect_gray(out.get(), picture);
    }
    rig.expect_converts(noise(33, 7, turn + 100));
  }
}
GST_END_TEST

GST_START_TEST(a_pool_that_two_pipelines_share_serves_one_whatever_the_other_does) {
  const Picture picture = noise(33, 7);
  const Ref<GstBufferPool> pool = aligned_pool(33, 7, 64);
  std::array<Rig, 2> rigs;
  for (Rig& rig : rigs) {
    offer(rig, pool.get(), 0);
    fail_unless(rig.convert(picture)->pool == pool.get());
  }
  const auto expect_second_goes_on = [&] {
    const Ref<GstBuffer> out = rigs[1].convert(default_frame(picture));
    fail_unless(out->pool == pool.get());
    expect_gray(out.get(), picture);
  };
  flush(rigs[0], expect_second_goes_on);
  rigs[0].negotiate(picture, same_size_format());
  expect_second_goes_on();
  rigs[0].stop();
  expect_second_goes_on();

  // A source that shares the pool does this for a seek.
  gst_buffer_pool_set_flushing(pool.get(), TRUE);
  const std::jthread seek(
      [&] { g_usleep(20'000), gst_buffer_pool_set_flushing(pool.get(), FALSE); });
  expect_second_goes_on();
}
GST_END_TEST

GST_START_TEST(a_flush_or_null_wakes_a_thread_that_waits_on_downstreams_pool) {
  const Picture picture = noise(33, 7);
  const Ref<GstBufferPool> pool = __i__ == 0 ? aligned_pool(33, 7, 64) : own_way_pool();
  {
    Rig rig;
    offer(rig, pool.get(), 1);
    Ref<GstBuffer> only_frame = rig.convert(picture);
    fail_unless(only_frame->pool == pool.get());
    const auto start_waiting = [&] {
      auto flow = std::async(std::launch::async, [&] { return rig.push(default_frame(picture)); });
      g_usleep(10'000);
      return flow;
    };

    std::future<GstFlowReturn> stream = start_waiting();
    for (int seek = 0; seek < 5; ++seek) {
      flush(rig, [&] {
        fail_unless_equals_int(stream.get(), GST_FLOW_FLUSHING);
        fail_if(GST_BUFFER_POOL_IS_FLUSHING(pool.get()));
      });
      GstSegment segment;
      gst_segment_init(&segment, GST_FORMAT_TIME);
      gst_harness_push_event(rig.harness(), gst_event_new_segment(&segment));
      stream = start_waiting();
    }
    // Before 1.26, a second thread inside a pool can stall it.
    fail_unless(__i__ == 0 || reinterpret_cast<OwnWayPool*>(pool.get())->requests <= 2);
    only_frame.reset();  // The wait that a flush ended must not keep it.
    fail_unless_equals_int(stream.get(), GST_FLOW_OK);

    stream = start_waiting();
    rig.stop();
    fail_unless_equals_int(stream.get(), GST_FLOW_FLUSHING);
  }
  wait_until([&] { return GST_OBJECT_REFCOUNT_VALUE(pool.get()) == 1; });
}
GST_END_TEST

GST_START_TEST(a_frame_that_waits_in_a_pool_is_not_lost_with_it) {
  const Picture picture = noise(33, 7);
  const Ref<GstBufferPool> pool = aligned_pool(33, 7, 64);
  Rig rig;
  offer(rig, pool.get(), 1);
  Ref<GstBuffer> only_frame = rig.convert(picture);
  auto stream = std::async(std::launch::async, [&] { return rig.convert(default_frame(picture)); });
  g_usleep(50'000);
  gst_buffer_pool_set_active(pool.get(), FALSE);
  expect_gray(stream.get().get(), picture);

  only_frame.reset();
  const Ref<GstBuffer> next = rig.convert(default_frame(picture));
  fail_unless(next->pool == pool.get());
  expect_gray(next.get(), picture);
}
GST_END_TEST

GST_START_TEST(downstreams_pool_may_end_the_stream) {
  const Picture picture = noise(33, 7);
  const Ref<GstBufferPool> pool = own_way_pool();
  Rig rig;
  offer(rig, pool.get(), 0);
  fail_unless(rig.convert(picture)->pool == pool.get());
  reinterpret_cast<OwnWayPool*>(pool.get())->ended = true;
  fail_unless_equals_int(rig.push(default_frame(picture)), GST_FLOW_EOS);
  fail_unless(rig.errors().empty());
}
GST_END_TEST

GST_START_TEST(a_flush_in_the_middle_of_negotiation_is_harmless) {
  PathRig rig(__i__);
  rig.expect_converts(noise(33, 7));
  rig.downstream_allocation = [&](GstQuery*) {
    gst_harness_push_event(rig.harness(), gst_event_new_flush_start());
  };
  rig.negotiate_for(noise(33, 7), same_size_format());
  rig.downstream_allocation = nullptr;
  flush(rig, [] {});
  rig.expect_converts(noise(33, 7, 1));
}
GST_END_TEST

// A stop closes the source pad first. A source makes an error of any flow but FLUSHING.
GST_START_TEST(an_event_that_meets_a_stop_is_no_error) {
  const std::function<GstEvent*(const PathRig&)> events[] = {
      [](const PathRig&) { return gst_event_new_stream_start("next"); },
      [](const PathRig& rig) {
        const Ref<GstCaps> caps(
            gst_caps_from_string(video_caps(same_size_format(), 33, 7, rig.path().from).c_str()));
        return gst_event_new_caps(caps.get());
      },
      [](const PathRig&) {
        GstSegment segment;
        gst_segment_init(&segment, GST_FORMAT_TIME);
        return gst_event_new_segment(&segment);
      },
      [](const PathRig&) { return gst_event_new_tag(gst_tag_list_new_empty()); },
  };
  for (const auto& event : events) {
    PathRig rig(__i__);
    rig.expect_converts(noise(33, 7));
    Ref<GstBuffer> frame = rig.frame_of(noise(33, 7));
    const Ref<GstPad> source(gst_element_get_static_pad(rig.get(), "src"));
    gst_pad_set_active(source.get(), FALSE);
    gst_harness_push_event(rig.harness(), event(rig));
    fail_unless_equals_int(rig.push(std::move(frame)), GST_FLOW_FLUSHING);
  }
}
GST_END_TEST

static const Cases kCases("control", [](TCase* cases) {
  const int outputs = on_cuda() && HAVE_CUDA_MEMORY ? 2 : 1;
  tcase_add_loop_test(cases, seeks_while_playing_and_paused, 0, outputs);
  tcase_add_loop_test(cases, eos_and_null_at_any_moment, 0, outputs);
  add_test_of_each_path(cases, a_flush_or_null_wakes_a_thread_that_waits_for_an_output_frame);
  tcase_add_test(cases, a_pool_that_two_pipelines_share_serves_one_whatever_the_other_does);
  tcase_add_loop_test(cases, a_flush_or_null_wakes_a_thread_that_waits_on_downstreams_pool, 0, 2);
  tcase_add_test(cases, a_frame_that_waits_in_a_pool_is_not_lost_with_it);
  tcase_add_test(cases, downstreams_pool_may_end_the_stream);
  add_test_of_each_path(cases, a_flush_in_the_middle_of_negotiation_is_harmless);
  add_test_of_each_path(cases, an_event_that_meets_a_stop_is_no_error);
});
