// Starts and stops that meet a stream, queries and properties from other threads.
#include <atomic>
#include <numeric>
#include <thread>

#include "support/memory_paths.hpp"
#include "support/pipeline.hpp"
#include "support/usage.hpp"

namespace {

// A tee stops for good at a closed pad, whichever element has it. So its new pad is blocked, until
// the element's start is under way.
struct Outlet {
  explicit Outlet(GstElement* tee) : pad(gst_element_request_pad_simple(tee, "src_%u")) {
    const auto block = [](GstPad*, GstPadProbeInfo*, gpointer) { return GST_PAD_PROBE_OK; };
    probe =
        gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_BLOCK_DOWNSTREAM, block, nullptr, nullptr);
  }

  static void open_and_dwell(Outlet* outlet) {
    if (const gulong id = outlet->probe.exchange(0)) {
      gst_pad_remove_probe(outlet->pad.get(), id);
      g_usleep(200'000);
    }
  }

  Ref<GstPad> pad;
  std::atomic<gulong> probe;
};

// The ways in which applications build and start a branch.
struct Branch {
  std::vector<std::string> front;  // What stands between the tee and the element.
  bool in_a_bin = false;
  bool sink_first = true;
  bool stream_comes_early = true;  // At the start's first message, or else as the start ends.
};

const Branch kBranches[] = {
    {.front = {}},
    {.front = {}, .stream_comes_early = false},
    {.front = {}, .sink_first = false},
    {.front = {"queue"}},
    {.front = {"queue"}, .sink_first = false},
    {.front = {"queue", "input-selector"}},
    {.front = std::vector<std::string>(20, "identity")},
    {.front = {}, .in_a_bin = true},
    {.front = {"queue"}, .in_a_bin = true},
    // The tee feeds the bin but not the element, as with a decodebin that has yet to be linked.
    {.front = {"queue", "fakesink async=false videotestsrc pattern=red",
               "video/x-raw,width=64,height=48"},
     .in_a_bin = true},
};

struct PlayingTee : Pipeline {
  PlayingTee()
      : Pipeline("videotestsrc pattern=red ! " + video_caps(usual_format(), 64, 48) +
                     " ! identity sleep-time=1000 ! tee name=split",
                 "fakesink") {
    set_state(GST_STATE_PLAYING);
  }

  // A source that has stopped sends no EOS.
  void expect_still_playing() const {
    gst_element_send_event(get(), gst_event_new_eos());
    wait_for_eos();
  }
};

// Not the position, for which GstBaseTransform reads its segment without a lock.
void ask_everything(const PathRig& rig, GstCaps* caps) {
  gst_pad_send_event(rig.pad("src").get(), gst_event_new_reconfigure());
  for (const char* name : {"sink", "src"}) {
    for (GstQuery* query : {gst_query_new_caps(nullptr), gst_query_new_accept_caps(caps),
                            gst_query_new_context("gst.cuda.context"), gst_query_new_latency()}) {
      gst_pad_query(rig.pad(name).get(), Ref<GstQuery>(query).get());
    }
  }
  gst_pad_query(rig.pad("sink").get(), Ref<GstQuery>(gst_query_new_allocation(caps, TRUE)).get());
}

}  // namespace

GST_START_TEST(joins_and_leaves_a_tee_that_is_playing) {
  const Branch& branch = kBranches[__i__];
  const PlayingTee pipeline;
  const Ref<GstElement> tee = pipeline.element("split");

  // `auto` is the suite's backend, or else the fallback with its warning.
  std::vector<std::string> texts = branch.front;
  texts.push_back(element_name() + " name=late backend=auto");
  texts.emplace_back("fakesink name=sink async=false signal-handoffs=true");
  std::vector<GstElement*> parts;
  if (branch.in_a_bin) {
    const auto link = [](const std::string& a, const std::string& b) { return a + " ! " + b; };
    const std::string all = std::accumulate(texts.begin() + 1, texts.end(), texts[0], link);
    parts = {gst_parse_bin_from_description(all.c_str(), TRUE, nullptr)};
  } else {
    for (const std::string& text : texts) {
      parts.push_back(gst_parse_launch(text.c_str(), nullptr));
    }
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    gst_bin_add(GST_BIN(pipeline.get()), parts[i]);
    fail_unless(i == 0 || gst_element_link(parts[i - 1], parts[i]));
  }
  // Releasing a pad that still sends its first events can let a frame through with no segment.
  std::atomic<bool> is_fed = false;
  const auto note_frame = [](GstPad*, GstPadProbeInfo*, gpointer flag) {
    *static_cast<std::atomic<bool>*>(flag) = true;
    return GST_PAD_PROBE_REMOVE;
  };
  const Ref<GstPad> inlet(gst_element_get_static_pad(parts[0], "sink"));
  gst_pad_add_probe(inlet.get(), GST_PAD_PROBE_TYPE_BUFFER, note_frame, &is_fed, nullptr);
  Outlet outlet(tee.get());
  gst_pad_link(outlet.pad.get(), inlet.get());

  GstBus* bus = GST_ELEMENT_BUS(pipeline.get());
  if (branch.stream_comes_early) {
    gst_bus_enable_sync_message_emission(bus);
  }
  for (const char* signal : {"sync-message::warning", "sync-message::need-context"}) {
    g_signal_connect_swapped(bus, signal, G_CALLBACK(Outlet::open_and_dwell), &outlet);
  }
  g_signal_connect_swapped(pipeline.element("late").get(), "notify::stats",
                           G_CALLBACK(Outlet::open_and_dwell), &outlet);
  std::atomic<int> frames = 0;
  const auto count = +[](std::atomic<int>* total, GstBuffer* frame) {
    expect_same(bytes_of(frame), Bytes(64UL * 48, 76));
    ++*total;
  };
  g_signal_connect_swapped(pipeline.element("sink").get(), "handoff", G_CALLBACK(count), &frames);

  for (std::size_t i = 0; i < parts.size(); ++i) {
    fail_unless(
        gst_element_sync_state_with_parent(parts[branch.sink_first ? parts.size() - 1 - i : i]));
  }
  wait_until([&] { return pipeline.expect_no_error(), is_fed && frames >= 10; });

  gst_element_release_request_pad(tee.get(), outlet.pad.get());
  for (GstElement* part : parts) {
    gst_element_set_state(part, GST_STATE_NULL);
    gst_bin_remove(GST_BIN(pipeline.get()), part);
  }
  pipeline.expect_still_playing();
}
GST_END_TEST

GST_START_TEST(a_tee_plays_on_if_a_branch_that_cannot_start_is_taken_away) {
  const PlayingTee pipeline;
  const Ref<GstElement> tee = pipeline.element("split");
  const std::string text = element_name() + " backend=cuda cuda-device-id=99";
  GstElement* late = gst_parse_launch(text.c_str(), nullptr);
  gst_bin_add(GST_BIN(pipeline.get()), late);
  Outlet outlet(tee.get());
  gst_pad_link(outlet.pad.get(), Ref<GstPad>(gst_element_get_static_pad(late, "sink")).get());
  GstBus* bus = GST_ELEMENT_BUS(pipeline.get());
  gst_bus_enable_sync_message_emission(bus);
  g_signal_connect_swapped(bus, "sync-message::error", G_CALLBACK(Outlet::open_and_dwell), &outlet);

  fail_if(gst_element_sync_state_with_parent(late));
  gst_element_release_request_pad(tee.get(), outlet.pad.get());
  gst_element_set_state(late, GST_STATE_NULL);
  gst_bin_remove(GST_BIN(pipeline.get()), late);
  fail_unless(Ref<GstMessage>(gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR)) != nullptr);
  pipeline.expect_still_playing();
}
GST_END_TEST

GST_START_TEST(a_stopped_element_proposes_no_pool) {
  PathRig rig(__i__);
  rig.expect_converts(noise(33, 7));
  rig.stop();
  const Ref<GstCaps> caps = caps_of(video_caps(usual_format(), 33, 7));
  const Ref<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
  fail_if(gst_pad_query(rig.pad("sink").get(), query.get()));
  fail_unless(rig.errors().empty());
}
GST_END_TEST

GST_START_TEST(queries_and_properties_may_meet_any_start_or_stop) {
  PathRig rig(__i__);
  const Picture picture = noise(33, 7);
  const Ref<GstBuffer> in = rig.frame_of(picture);
  const Ref<GstCaps> caps = caps_of(video_caps(usual_format(), 33, 7, rig.path().from));
  const std::jthread neighbor([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      ask_everything(rig, caps.get());
    }
  });
  const std::jthread application([&](const std::stop_token& stop) {
    for (int turn = 0; !stop.stop_requested(); ++turn) {
      rig.set("n-threads", turn % 2 == 0 ? "1" : "2");
      rig.set("timing", turn % 3 == 0 ? "true" : "false");
      const Stats stats = rig.stats();
      fail_unless(stats.backend == suite_backend() || stats.backend == "none");
      fail_unless(stats.frames_converted <= 1);
      g_usleep(50);
    }
  });
  for (int turn = 0; turn < 50; ++turn) {
    rig.restart();
    rig.negotiate_for(picture);
    expect_gray(rig.convert(again(in)).get(), picture);
  }
}
GST_END_TEST

static const Cases kCases("live", [](TCase* cases) {
  tcase_add_loop_test(cases, joins_and_leaves_a_tee_that_is_playing, 0, std::size(kBranches));
  tcase_add_test(cases, a_tee_plays_on_if_a_branch_that_cannot_start_is_taken_away);
  add_test_of_each_path(cases, a_stopped_element_proposes_no_pool);
  add_test_of_each_path(cases, queries_and_properties_may_meet_any_start_or_stop);
});
