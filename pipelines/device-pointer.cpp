// Grey frames by device pointer into the application's own kernel. No frame is downloaded.
// Usage: device-pointer ['ELEMENTS THAT GIVE RGB'].
// docs/embedding.md has the commands that build it.
#include <gst/app/app.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>

#include <cstdlib>

#include "histogram.hpp"

namespace {

void require(bool condition, const char* complaint) {
  if (!condition) {
    g_printerr("%s\n", complaint);
    std::quick_exit(1);
  }
}

void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

// Null at the end of the stream. Errors come on the bus, and appsink would not report them.
GstSample* pull(GstElement* pipeline, GstAppSink* sink) {
  GstSample* sample = nullptr;
  do {
    sample = gst_app_sink_try_pull_sample(sink, GST_SECOND / 10);
    if (GstMessage* message = gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR)) {
      GError* error = nullptr;
      gst_message_parse_error(message, &error, nullptr);
      require(false, error->message);
    }
  } while (sample == nullptr && !gst_app_sink_is_eos(sink));
  return sample;
}

double mean_level(GstSample* sample, unsigned* device_bins) {
  GstVideoInfo info;
  GstVideoFrame frame;
  require(gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) &&
              gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample),
                                  static_cast<GstMapFlags>(GST_MAP_READ | GST_MAP_CUDA)),
          "cannot map the frame");
  check(count_levels(static_cast<const std::uint8_t*>(GST_VIDEO_FRAME_PLANE_DATA(&frame, 0)),
                     GST_VIDEO_FRAME_PLANE_STRIDE(&frame, 0), info.width, info.height,
                     device_bins));
  // This waits for the kernel, which must be done with the frame before the sample is released.
  unsigned bins[256];
  check(cudaMemcpy(bins, device_bins, sizeof bins, cudaMemcpyDeviceToHost));
  gst_video_frame_unmap(&frame);

  double sum = 0;
  for (int level = 0; level < 256; ++level) {
    sum += static_cast<double>(level) * bins[level];
  }
  return sum / info.width / info.height;
}

}  // namespace

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  require(gst_cuda_load_library() && CuInit(0) == CUDA_SUCCESS, "no NVIDIA GPU");
  GstCudaContext* cuda = gst_cuda_context_new(0);
  require(cuda != nullptr, "cannot create a CUDA context");

  // This program keeps each sample until its kernel has ended, so the element need not wait for the
  // default stream, whatever else runs there. That is cudatogray's default.
  g_autofree gchar* description = g_strdup_printf(
      "%s ! cudargbtogray wait-default-stream=false ! video/x-raw(memory:CUDAMemory) ! "
      "appsink name=out sync=false max-buffers=2",
      argc > 1 ? argv[1] : "videotestsrc num-buffers=3");
  GError* error = nullptr;
  GstElement* pipeline = gst_parse_launch(description, &error);
  require(error == nullptr, error != nullptr ? error->message : "");
  GstElement* sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");

  // The pipeline and this thread work in one context, so that pointers hold in both.
  g_autoptr(GstContext) shared = gst_context_new_cuda_context(cuda);
  gst_element_set_context(pipeline, shared);
  gst_cuda_context_push(cuda);
  void* bins = nullptr;
  check(cudaMalloc(&bins, 256 * sizeof(unsigned)));

  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  while (GstSample* sample = pull(pipeline, GST_APP_SINK(sink))) {
    g_print("mean level %.6f\n", mean_level(sample, static_cast<unsigned*>(bins)));
    gst_sample_unref(sample);
  }
  gst_element_set_state(pipeline, GST_STATE_NULL);

  check(cudaFree(bins));
  gst_cuda_context_pop(nullptr);
  gst_object_unref(sink);
  gst_object_unref(pipeline);
  gst_object_unref(cuda);
}
