#include "element/timing_report.hpp"

namespace cudagray {

GstMessage* new_timing_message(GstObject* element, GstBuffer* frame, const FrameTimes& times) {
  const auto time = [](std::chrono::nanoseconds span) -> guint64 { return span.count(); };
  // clang-format off
  return gst_message_new_element(element, gst_structure_new("cudagray-timing",
      "timestamp", G_TYPE_UINT64, GST_BUFFER_PTS(frame),
      "upload-time", G_TYPE_UINT64, time(times.stages.upload),
      "kernel-time", G_TYPE_UINT64, time(times.stages.kernel),
      "download-time", G_TYPE_UINT64, time(times.stages.download),
      "total-time", G_TYPE_UINT64, time(times.total),
      nullptr));
  // clang-format on
}

void TimingTotals::add(const FrameTimes& times) {
  sum_.stages.upload += times.stages.upload;
  sum_.stages.kernel += times.stages.kernel;
  sum_.stages.download += times.stages.download;
  sum_.total += times.total;
  ++frames_;
}

void TimingTotals::write_means(GstStructure* stats) const {
  const auto mean = [&](std::chrono::nanoseconds sum) -> guint64 {
    return frames_ == 0 ? 0 : sum.count() / frames_;
  };
  // clang-format off
  gst_structure_set(stats,
      "frames-timed", G_TYPE_UINT64, frames_,
      "mean-upload-time", G_TYPE_UINT64, mean(sum_.stages.upload),
      "mean-kernel-time", G_TYPE_UINT64, mean(sum_.stages.kernel),
      "mean-download-time", G_TYPE_UINT64, mean(sum_.stages.download),
      "mean-total-time", G_TYPE_UINT64, mean(sum_.total),
      nullptr);
  // clang-format on
}

}  // namespace cudagray
