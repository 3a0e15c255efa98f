#include "support/element.hpp"

#include <utility>

Ref<GstStructure> stats_of(GstElement* element) {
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

RouteCounts Element::frames_by_route() const {
  return {stat("frames-on-gpu"), stat("frames-on-cpu"), stat("frames-on-cpu-then-uploaded")};
}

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
