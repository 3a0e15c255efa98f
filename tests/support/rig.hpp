// The element under test, alone or in a GstHarness.
#pragma once

#include <gst/check/gstharness.h>

#include <functional>

#include "support/buffers.hpp"
#include "support/suite.hpp"

struct Stats {
  std::string backend;
  std::string device_name;
  guint64 frames_converted;
  guint64 device_allocations;
};

guint64 uint64_field(const GstStructure* structure, const char* name);

// The element with a bus, on the suite's backend unless `properties` name another.
// `context` is the application's, set before the start.
class Element {
 public:
  explicit Element(const std::string& properties = "", GstContext* context = nullptr);
  ~Element();

  GstElement* get() const { return element_.get(); }
  void set(const char* property, const char* value) const;
  bool start() const;
  void stop() const;
  Stats stats() const;
  guint64 stat(const char* name) const;
  Ref<GstPad> pad(const char* name) const;
  // The kinds of memory that a pad offers now, in its order of preference.
  std::vector<std::string> offered_memories(const char* pad_name) const;

  // These take their messages off the bus, and leave the other kinds for later.
  std::vector<Ref<GstMessage>> messages(GstMessageType type);
  std::vector<std::string> errors() { return texts(GST_MESSAGE_ERROR); }
  std::vector<std::string> warnings() { return texts(GST_MESSAGE_WARNING); }
  std::string only_error();
  void discard_messages();

 private:
  std::vector<std::string> texts(GstMessageType type);

  Ref<GstElement> element_;
  Ref<GstBus> bus_;
  std::vector<Ref<GstMessage>> unread_;
};

// A started Element between a test source and a test sink.
class Rig : public Element {
 public:
  explicit Rig(const std::string& properties = "", GstContext* context = nullptr);
  ~Rig();

  GstHarness* harness() const { return harness_; }

  // Sends caps and a segment. A refusal shows in the next push.
  void negotiate(const std::string& caps) const;
  void negotiate(const Picture& picture, const std::string& format = usual()) const;
  void restart() const;

  GstFlowReturn push(Ref<GstBuffer> buffer) const;
  Ref<GstBuffer> convert(Ref<GstBuffer> buffer);
  // Negotiates for `picture`, and converts it.
  Ref<GstBuffer> convert(const Picture& picture, const std::string& format = usual());
  // Checks for one format error from the element that holds `complaint`, and for no output.
  void expect_refused(Ref<GstBuffer> buffer, const std::string& complaint);
  Ref<GstCaps> output_caps() const;

  // Downstream's answer to the allocation query. Without one, it offers nothing.
  std::function<void(GstQuery*)> downstream_allocation;

 private:
  GstHarness* harness_;
};
