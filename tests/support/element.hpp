// The element under test, alone.
#pragma once

#include "support/buffers.hpp"
#include "support/suite.hpp"

struct Stats {
  std::string backend;
  std::string device_name;
  guint64 frames_converted;
  guint64 device_allocations;
};

struct RouteCounts {
  guint64 gpu = 0;
  guint64 cpu = 0;
  guint64 cpu_then_upload = 0;

  bool operator==(const RouteCounts&) const = default;
};

Ref<GstStructure> stats_of(GstElement* element);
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
  RouteCounts frames_by_route() const;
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
