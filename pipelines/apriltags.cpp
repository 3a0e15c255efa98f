// Finds AprilTags (36h11) in a picture or a video, at half its size. For each it prints the frame's
// number, the tag's ID and its four corners, in the input's pixels.
// docs/recipes.md has the command that builds it.
#include <apriltag/apriltag.h>
#include <apriltag/tag36h11.h>
#include <gst/app/app.h>
#include <gst/video/video.h>

#include <algorithm>
#include <cstdio>

namespace {

struct Finder {
  apriltag_detector_t* detector;
  GstElement* size_filter;
  int input_width = 0;
  int input_height = 0;
  int frames = 0;
};

// Only the decoder knows the size. Given a width, cudatogray finds the height.
GstPadProbeReturn ask_for_half(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
  Finder& finder = *static_cast<Finder*>(data);
  GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    gst_structure_get(gst_caps_get_structure(caps, 0), "width", G_TYPE_INT, &finder.input_width,
                      "height", G_TYPE_INT, &finder.input_height, nullptr);
    g_autoptr(GstCaps) half =
        gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, "GRAY8", "width", G_TYPE_INT,
                            std::max(finder.input_width / 2, 1), nullptr);
    g_object_set(finder.size_filter, "caps", half, nullptr);
  }
  return GST_PAD_PROBE_OK;
}

// The detector reads the element's buffer where it lies.
void print_tags(const Finder& finder, const GstVideoFrame& frame) {
  image_u8_t image{frame.info.width, frame.info.height, GST_VIDEO_FRAME_PLANE_STRIDE(&frame, 0),
                   static_cast<uint8_t*>(GST_VIDEO_FRAME_PLANE_DATA(&frame, 0))};
  if (std::min(image.width, image.height) < 8) {  // No tag fits, and the detector can crash.
    return;
  }
  zarray_t* tags = apriltag_detector_detect(finder.detector, &image);
  for (int index = 0; index < zarray_size(tags); ++index) {
    apriltag_detection_t* tag = nullptr;
    zarray_get(tags, index, static_cast<void*>(&tag));
    std::printf("frame %d tag %d", finder.frames, tag->id);
    for (const auto& [x, y] : tag->p) {
      std::printf(" %.2f,%.2f", x * finder.input_width / image.width,
                  y * finder.input_height / image.height);
    }
    std::printf("\n");
  }
  apriltag_detections_destroy(tags);
}

GstFlowReturn take_frame(GstAppSink* sink, gpointer data) {
  Finder& finder = *static_cast<Finder*>(data);
  g_autoptr(GstSample) sample = gst_app_sink_pull_sample(sink);
  GstVideoInfo info;
  GstVideoFrame frame;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
      !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ)) {
    return GST_FLOW_ERROR;
  }
  print_tags(finder, frame);
  gst_video_frame_unmap(&frame);
  ++finder.frames;
  return GST_FLOW_OK;
}

// Null at the end of the stream.
GError* play(GstElement* pipeline) {
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstMessage) message =
      gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE,
                                 GstMessageType(GST_MESSAGE_EOS | GST_MESSAGE_ERROR));
  gst_element_set_state(pipeline, GST_STATE_NULL);
  GError* error = nullptr;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error(message, &error, nullptr);
  }
  return error;
}

}  // namespace

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  if (argc != 2) {
    g_printerr("usage: apriltags FILE\n");
    return 2;
  }
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) pipeline = gst_parse_launch(
      "filesrc name=file ! decodebin async-handling=true ! videoconvert name=decoded ! "
      "cudatogray ! capsfilter name=size ! appsink name=sink sync=false",
      &error);
  if (error == nullptr) {
    g_autoptr(GstElement) file = gst_bin_get_by_name(GST_BIN(pipeline), "file");
    g_autoptr(GstElement) decoded = gst_bin_get_by_name(GST_BIN(pipeline), "decoded");
    g_autoptr(GstElement) size = gst_bin_get_by_name(GST_BIN(pipeline), "size");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    g_object_set(file, "location", argv[1], nullptr);

    apriltag_family_t* family = tag36h11_create();
    Finder finder{apriltag_detector_create(), size};
    apriltag_detector_add_family(finder.detector, family);
    finder.detector->quad_decimate = 1;  // It would halve the picture again, by dropping pixels.

    g_autoptr(GstPad) pad = gst_element_get_static_pad(decoded, "sink");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, ask_for_half, &finder, nullptr);
    GstAppSinkCallbacks callbacks{};
    callbacks.new_sample = take_frame;
    gst_app_sink_set_callbacks(GST_APP_SINK(sink), &callbacks, &finder, nullptr);

    error = play(pipeline);
    apriltag_detector_destroy(finder.detector);
    tag36h11_destroy(family);
  }
  if (error != nullptr) {
    g_printerr("%s: %s\n", argv[1], error->message);
  }
  return error != nullptr ? 1 : 0;
}
