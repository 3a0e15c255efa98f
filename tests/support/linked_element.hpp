#pragma once

#include "element/rgb_to_gray.hpp"
#include "element/yuv_to_gray.hpp"
#include "support/suite.hpp"

// For a suite that links the elements themselves, in place of loading the plugin.
inline void init_with_linked_element(int& argc, char**& argv) {
  // The built plugin must stay out of the registry: it has the same type names.
  g_unsetenv("GST_PLUGIN_PATH");
  g_unsetenv("GST_PLUGIN_PATH_1_0");
  gst_check_init(&argc, &argv);
  gst_element_register(nullptr, "cudargbtogray", GST_RANK_NONE, GST_TYPE_CUDA_RGB_TO_GRAY);
  gst_element_register(nullptr, "cudayuvtogray", GST_RANK_NONE, GST_TYPE_CUDA_YUV_TO_GRAY);
}
