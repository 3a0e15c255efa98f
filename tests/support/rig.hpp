// The element under test, in a GstHarness.
#pragma once

#include <gst/check/gstharness.h>

#include <functional>

#include "support/element.hpp"

// A started Element between a test source and a test sink.
class Rig : public Element {
 public:
  explicit Rig(const std::string& properties = "", GstContext* context = nullptr);
  ~Rig();

  GstHarness* harness() const { return harness_; }

  // Sends caps and a segment. A refusal shows in the next push.
  void negotiate(const std::string& caps) const;
  void negotiate(const Picture& picture, const std::string& format = usual_format()) const;
  void restart() const;

  GstFlowReturn push(Ref<GstBuffer> buffer) const;
  Ref<GstBuffer> convert(Ref<GstBuffer> buffer);
  // Negotiates for `picture`, and converts it.
  Ref<GstBuffer> convert(const Picture& picture, const std::string& format = usual_format());
  // Checks for one format error from the element that holds `complaint`, and for no output.
  void expect_refused(Ref<GstBuffer> buffer, const std::string& complaint);
  Ref<GstCaps> output_caps() const;

  // Downstream's answer to the allocation query. Without one, it offers nothing.
  std::function<void(GstQuery*)> downstream_allocation;

 private:
  GstHarness* harness_;
};
