#include "support/rig.hpp"

#include <utility>

static Ref<GstStructure> stats_of(GstElement* element) {
  GstStructure* stats = nullptr;
  g_object_get(element, "stats", &stats, nullptr);
  return Ref<GstStructure>(stats);
}

guint64 uint64_field(const GstStructure* structure, const char* name) {
  guint64 value = 0;
  fail_unless(gst_structure_get_uint64(structure, name, &value), "no %s", name);
  return value;
}

Element::Element(const std::string& properties, GstContext* context) : bus_(gst_bus_new()) {
  const std::string description = element_name() + " backend=" + suite_backend() + " " + properties;
  GError* error = nullptr;
  GstElement* element = gst_parse_launch(description.c_str(), &error);
  if (error != nullptr) {
    ck_abort_msg("%s", error->message);
  }
  element_.reset(GST_ELEMENT(gst_object_ref_sink(element)));
  gst_element_set_bus(get(), bus_.get());
  if (context != nullptr) {
    gst_element_set_context(get(), context);
  }
}

Element::~Element() {
  stop();
  gst_bus_set_flushing(bus_.get(), TRUE);
}

void Element::set(const char* property, const char* value) const {
  gst_util_set_object_arg(G_OBJECT(get()), property, value);
}

bool Element::start() const {
  return gst_element_set_state(get(), GST_STATE_PLAYING) == GST_STATE_CHANGE_SUCCESS;
}

void Element::stop() const { gst_element_set_state(get(), GST_STATE_NULL); }

Stats Element::stats() const {
  const Ref<GstStructure> stats = stats_of(get());
  return {gst_structure_get_string(stats.get(), "backend"),
          gst_structure_get_string(stats.get(), "device-name"),
          uint64_field(stats.get(), "frames-converted"),
          uint64_field(stats.get(), "device-allocations")};
}

guint64 Element::stat(const char* name) const { return uint64_field(stats_of(get()).get(), name); }

Ref<GstPad> Element::pad(const char* name) const {
  return Ref<GstPad>(gst_element_get_static_pad(get(), name));
}

std::vector<std::string> Element::offered_memories(const char* pad_name) const {
  return memories_of(Ref<GstCaps>(gst_pad_query_caps(pad(pad_name).get(), nullptr)).get());
}

std::vector<Ref<GstMessage>> Element::messages(GstMessageType type) {
  while (GstMessage* message = gst_bus_pop(bus_.get())) {
    unread_.emplace_back(message);
  }
  std::vector<Ref<GstMessage>> found;
  for (Ref<GstMessage>& message : unread_) {
    if (GST_MESSAGE_TYPE(message.get()) == type) {
      found.push_back(std::move(message));
    }
  }
  std::erase(unread_, nullptr);
  return found;
}

std::vector<std::string> Element::texts(GstMessageType type) {
  const auto parse =
      type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning;
  std::vector<std::string> found;
  for (const Ref<GstMessage>& message : messages(type)) {
    g_autoptr(GError) error = nullptr;
    parse(message.get(), &error, nullptr);
    found.emplace_back(error->message);
  }
  return found;
}

std::string Element::only_error() {
  const std::vector<std::string> all = errors();
  fail_unless_equals_int(all.size(), 1);
  return all.front();
}

void Element::discard_messages() {
  gst_bus_set_flushing(bus_.get(), TRUE);
  gst_bus_set_flushing(bus_.get(), FALSE);
  unread_.clear();
}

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
