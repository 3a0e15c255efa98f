// An application's own strided BGR frames in through appsrc, and grey frames out through appsink.
// Writes them to standard output as PGM pictures.
// docs/embedding.md has the commands that build it.
#include <gst/app/app.h>
#include <gst/video/video.h>

#include <cstdint>
#include <cstdio>
#include <vector>

namespace {

constexpr int kWidth = 1003;
constexpr int kHeight = 200;
constexpr int kStride = 4096;

using Pixels = std::vector<std::uint8_t>;

// Stands for a camera's SDK.
Pixels capture(int number) {
  Pixels pixels(std::size_t{kStride} * kHeight);
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      std::uint8_t* bgr = &pixels[y * kStride + x * 3];
      bgr[0] = x;
      bgr[1] = y;
      bgr[2] = number * 100;
    }
  }
  return pixels;
}

// No copy: the buffer owns the pixels, and its meta says where their rows are.
GstBuffer* wrap(Pixels* pixels) {
  GstBuffer* buffer = gst_buffer_new_wrapped_full(
      GST_MEMORY_FLAG_READONLY, pixels->data(), pixels->size(), 0, pixels->size(), pixels,
      [](gpointer owner) { delete static_cast<Pixels*>(owner); });
  gsize offsets[GST_VIDEO_MAX_PLANES] = {0};
  gint strides[GST_VIDEO_MAX_PLANES] = {kStride};
  gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_BGR, kWidth,
                                 kHeight, 1, offsets, strides);
  return buffer;
}

// Output rows have a stride too: 1004 bytes here.
bool write_pgm(GstSample* sample) {
  GstVideoInfo info;
  GstVideoFrame frame;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
      !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ)) {
    return false;
  }
  std::printf("P5 %d %d 255\n", info.width, info.height);
  const auto* row = static_cast<const std::uint8_t*>(GST_VIDEO_FRAME_PLANE_DATA(&frame, 0));
  for (int y = 0; y < info.height; ++y, row += GST_VIDEO_FRAME_PLANE_STRIDE(&frame, 0)) {
    std::fwrite(row, 1, info.width, stdout);
  }
  gst_video_frame_unmap(&frame);
  return true;
}

// Null after an error, which appsink would not report.
GstSample* pull(GstElement* pipeline, GstElement* sink) {
  while (true) {
    if (GstSample* sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), GST_SECOND / 10)) {
      return sample;
    }
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR);
    if (message != nullptr) {
      g_autoptr(GError) error = nullptr;
      gst_message_parse_error(message, &error, nullptr);
      g_printerr("%s\n", error->message);
      return nullptr;
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  g_autofree gchar* description = g_strdup_printf(
      "appsrc name=in format=time caps=video/x-raw,format=BGR,width=%d,height=%d,framerate=0/1 ! "
      "cudargbtogray ! appsink name=out sync=false",
      kWidth, kHeight);
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) pipeline = gst_parse_launch(description, &error);
  if (error != nullptr) {
    g_printerr("%s\n", error->message);
    return 1;
  }
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "in");
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");

  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  bool ok = true;
  for (int number = 0; ok && number < 3; ++number) {
    gst_app_src_push_buffer(GST_APP_SRC(source), wrap(new Pixels(capture(number))));
    g_autoptr(GstSample) sample = pull(pipeline, sink);
    ok = sample != nullptr && write_pgm(sample);
  }
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return ok ? 0 : 1;
}
