// Many pipelines in one process, each on its own streaming thread.
#include <gst/app/gstappsrc.h>

#include "bench/cases.hpp"
#include "bench/pipeline.hpp"

using cudagray::Ref;

namespace {

constexpr int kPipelines = 32;
constexpr int kFramesEach = 16;

class Pipeline {
 public:
  explicit Pipeline(Size size) : pipeline_(make_pipeline({kOnGpu}, size)) {
    g_object_set(element("sink").get(), "signal-handoffs", TRUE, nullptr);
    source_ = element("source");
    g_signal_connect_swapped(element("sink").get(), "handoff", G_CALLBACK(count_frame), this);
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  }

  ~Pipeline() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  void push(GstBuffer* frame) const {
    gst_app_src_push_buffer(GST_APP_SRC(source_.get()), gst_buffer_ref(frame));
  }

  void wait_for_batch() { batches_.expect(); }

 private:
  static void count_frame(Pipeline* self) {
    if (++self->frames_ % kFramesEach == 0) {
      self->batches_.raise();
    }
  }

  Ref<GstElement> element(const char* name) const {
    return Ref<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
  }

  Ref<GstElement> pipeline_;
  Ref<GstElement> source_;
  int frames_ = 0;
  Signal batches_;
};

}  // namespace

void add_pipelines_case(Size size, Ring& pinned, Cases& cases) {
  std::vector<std::shared_ptr<Pipeline>> pipelines;
  while (pipelines.size() < kPipelines) {
    pipelines.push_back(std::make_shared<Pipeline>(size));
  }
  const auto run = [pipelines, &pinned] {
    for (int frame = 0; frame < kPipelines * kFramesEach; ++frame) {
      pipelines[frame % kPipelines]->push(pinned.next());
    }
    for (const auto& pipeline : pipelines) {
      pipeline->wait_for_batch();
    }
  };
  cases.push_back({"32 pipelines, pinned", run, kPipelines * kFramesEach});
}
