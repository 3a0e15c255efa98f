#include "support/rig.hpp"

#include <utility>

Rig::Rig(const std::string& properties, GstContext* context)
    : Element(properties, context), harness_(gst_harness_new_with_element(get(), "sink", "src")) {
  const auto answer = [](GstPad*, GstPadProbeInfo* info, gpointer rig) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    const auto& allocation = static_cast<Rig*>(rig)->downstream_allocation;
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION || !allocation) {
      return GST_PAD_PROBE_OK;
    }
    allocation(query);
    return GST_PAD_PROBE_HANDLED;
  };
  gst_pad_add_probe(harness_->sinkpad,
                    GstPadProbeType(GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH),
                    answer, this, nullptr);
}

Rig::~Rig() { gst_harness_teardown(harness_); }

void Rig::negotiate(const std::string& caps) const {
  gst_harness_push_event(harness_, gst_event_new_caps(caps_of(caps).get()));
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_harness_push_event(harness_, gst_event_new_segment(&segment));
}

void Rig::negotiate(const Picture& picture, const std::string& format) const {
  negotiate(video_caps(format, picture.width, picture.height));
}

void Rig::restart() const {
  stop();
  gst_pad_set_active(harness_->srcpad, FALSE);  // Forgets the old caps, as a source would.
  gst_pad_set_active(harness_->srcpad, TRUE);
  fail_unless(start());
  gst_harness_push_event(harness_, gst_event_new_stream_start("restarted"));
}

GstFlowReturn Rig::push(Ref<GstBuffer> buffer) const {
  return gst_harness_push(harness_, buffer.release());
}

Ref<GstBuffer> Rig::convert(Ref<GstBuffer> buffer) {
  const GstFlowReturn flow = push(std::move(buffer));
  for (const std::string& error : errors()) {
    ck_abort_msg("%s", error.c_str());
  }
  fail_unless_equals_int(flow, GST_FLOW_OK);
  fail_unless_equals_int(gst_harness_buffers_in_queue(harness_), 1);
  return Ref<GstBuffer>(gst_harness_pull(harness_));
}

Ref<GstBuffer> Rig::convert(const Picture& picture, const std::string& format) {
  negotiate(picture, format);
  return convert(default_frame(picture, format));
}

void Rig::expect_refused(Ref<GstBuffer> buffer, const std::string& complaint) {
  fail_unless(push(std::move(buffer)) == GST_FLOW_ERROR, "not refused: %s", complaint.c_str());
  const std::vector<Ref<GstMessage>> found = messages(GST_MESSAGE_ERROR);
  fail_unless_equals_int(found.size(), 1);
  fail_unless(found[0]->src == GST_OBJECT(get()));
  g_autoptr(GError) error = nullptr;
  gst_message_parse_error(found[0].get(), &error, nullptr);
  fail_unless(g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT));
  expect_contains(error->message, complaint);
  fail_unless_equals_int(gst_harness_buffers_in_queue(harness_), 0);
}

Ref<GstCaps> Rig::output_caps() const {
  return Ref<GstCaps>(gst_pad_get_current_caps(harness_->sinkpad));
}
