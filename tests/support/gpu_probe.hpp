#pragma once

#include "util/refs.hpp"

// False only when `auto` falls back to the CPU. A broken plugin or GPU must fail, not skip.
inline bool has_gpu() {
  GstElement* element = gst_element_factory_make("cudargbtogray", nullptr);
  g_assert_nonnull(element);
  const cudagray::Ref<GstElement> owner(GST_ELEMENT(gst_object_ref_sink(element)));
  gst_element_set_state(element, GST_STATE_PAUSED);
  GstStructure* stats = nullptr;
  g_object_get(element, "stats", &stats, nullptr);
  const bool on_cpu = g_str_equal(gst_structure_get_string(stats, "backend"), "cpu");
  gst_structure_free(stats);
  gst_element_set_state(element, GST_STATE_NULL);
  return !on_cpu;
}

// The exit status that meson reads as a skip, unless a GPU is required.
inline int status_without_gpu() {
  const bool required = g_strcmp0(g_getenv("CUDAGRAY_REQUIRE_GPU"), "1") == 0;
  g_printerr("%s: no GPU that this build can use\n", required ? "FAIL" : "SKIP");
  return required ? 1 : 77;
}
