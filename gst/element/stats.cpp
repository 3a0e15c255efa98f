#include "element/stats.hpp"

namespace cudagray {

constexpr struct {
  std::chrono::nanoseconds FrameTimes::*time;
  const char* in_message;
  const char* in_stats;
} kTimeFields[] = {
    {&FrameTimes::upload, "upload-time", "mean-upload-time"},
    {&FrameTimes::kernel, "kernel-time", "mean-kernel-time"},
    {&FrameTimes::download, "download-time", "mean-download-time"},
    {&FrameTimes::total, "total-time", "mean-total-time"},
};

constexpr std::pair<Route, const char*> kRouteFields[] = {
    {Route::kGpu, "frames-on-gpu"},
    {Route::kCpu, "frames-on-cpu"},
    {Route::kCpuThenUpload, "frames-on-cpu-then-uploaded"},
};

static void set_number(GstStructure* structure, const char* name, guint64 number) {
  gst_structure_set(structure, name, G_TYPE_UINT64, number, nullptr);
}

void Stats::count_frame(std::optional<Route> route, const FrameTimes* times) {
  ++frames_converted;
  if (route) {
    ++frames_by_route[int(*route)];
  }
  if (times != nullptr) {
    ++frames_timed;
    for (const auto& field : kTimeFields) {
      sum.*field.time += times->*field.time;
    }
  }
}

std::string Stats::describe_routes() const {
  std::string text = "frames-converted=" + std::to_string(frames_converted);
  for (const auto& [route, name] : kRouteFields) {
    text += std::string(", ") + name + "=" + std::to_string(frames_by_route[int(route)]);
  }
  return text;
}

GstStructure* Stats::as_structure(guint64 device_allocations) const {
  GstStructure* stats =
      gst_structure_new("application/x-cudagray-stats", "backend", G_TYPE_STRING, backend.c_str(),
                        "device-name", G_TYPE_STRING, device_name.c_str(), nullptr);
  set_number(stats, "frames-converted", frames_converted);
  set_number(stats, "device-allocations", device_allocations);
  set_number(stats, "frames-timed", frames_timed);
  for (const auto& field : kTimeFields) {
    set_number(stats, field.in_stats,
               (sum.*field.time).count() / std::max(frames_timed, guint64{1}));
  }
  for (const auto& [route, name] : kRouteFields) {
    set_number(stats, name, frames_by_route[int(route)]);
  }
  return stats;
}

GstMessage* new_timing_message(GstObject* element, GstBuffer* frame, const FrameTimes& times) {
  GstStructure* fields = gst_structure_new_empty("cudagray-timing");
  set_number(fields, "timestamp", GST_BUFFER_PTS(frame));
  for (const auto& field : kTimeFields) {
    set_number(fields, field.in_message, (times.*field.time).count());
  }
  return gst_message_new_element(element, fields);
}

}  // namespace cudagray
