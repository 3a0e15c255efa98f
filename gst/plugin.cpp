#include "element/rgb_to_gray.hpp"
#include "element/yuv_to_gray.hpp"

// No CUDA call belongs here: the registry would cache its outcome past a driver's installation.
static gboolean plugin_init(GstPlugin* plugin) {
  return gst_element_register(plugin, "cudargbtogray", GST_RANK_NONE, GST_TYPE_CUDA_RGB_TO_GRAY) &&
         gst_element_register(plugin, "cudayuvtogray", GST_RANK_NONE, GST_TYPE_CUDA_YUV_TO_GRAY);
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudagray,
                  "Exact conversion of video to grey with CUDA", plugin_init, VERSION, "LGPL",
                  PACKAGE, "Unknown package origin")
