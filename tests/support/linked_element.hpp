#pragma once

#include "element/filter.hpp"
#include "support/suite.hpp"

// For a suite that links the elements themselves, in place of loading the plugin.
inline void init_with_linked_element(int& argc, char**& argv) {
  // The built plugin must stay out of the registry: it has the same type names.
  g_unsetenv("GST_PLUGIN_PATH");
  g_unsetenv("GST_PLUGIN_PATH_1_0");
  gst_check_init(&argc, &argv);
  cudagray::register_elements(nullptr);
}
