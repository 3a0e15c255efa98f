// The element in a real pipeline, between stock neighbours.
#pragma once

#include "support/buffers.hpp"
#include "support/suite.hpp"

// `before ! ELEMENT name=gray ! after`, on the suite's backend.
class Pipeline {
 public:
  Pipeline(const std::string& before, const std::string& after);
  ~Pipeline();

  GstElement* get() const { return pipeline_.get(); }
  Ref<GstElement> element(const char* name) const;
  Ref<GstPad> pad(const char* element_name, const char* pad_name) const;
  // Returns when the state is reached.
  void set_state(GstState state) const;
  // An error fails the test.
  void wait_for(GstMessageType type) const;
  void wait_for_eos() const { wait_for(GST_MESSAGE_EOS); }
  void expect_no_error() const;

  // Keeps the first buffer that passes the pad in `slot`.
  void keep_first(const char* element_name, const char* pad_name, Ref<GstBuffer>& slot) const;
  // From the start to the end, and back to NULL.
  void run() const;

 private:
  Ref<GstElement> pipeline_;
};

// Runs such a pipeline, and returns the element's first input and first output.
std::pair<Ref<GstBuffer>, Ref<GstBuffer>> run_between(const std::string& before,
                                                      const std::string& after);
