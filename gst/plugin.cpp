#include "element/filter.hpp"

// Loading makes no CUDA call: the registry would cache its outcome past a driver's installation.
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudagray,
                  "Exact conversion of video to grey with CUDA", cudagray::register_elements,
                  VERSION, "LGPL", PACKAGE, "Unknown package origin")
