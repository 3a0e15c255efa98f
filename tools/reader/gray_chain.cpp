#include "reader/gray_chain.hpp"

#include <algorithm>

#include "caps/frame_format.hpp"
#include "core/geometry.hpp"
#include "cpu/rows.hpp"
#include "reader/caps.hpp"
#include "reader/deinterlace_flatten.hpp"
#include "reader/errors.hpp"

namespace cudagray {
namespace {

// In GstVideoOrientationMethod's order: none, 90R, 180, 90L, HORIZ, VERT, UL_LR and UR_LL.
constexpr Turn kTurnByOrientation[] = {{0},       {1},       {2},       {3},
                                       {0, true}, {2, true}, {1, true}, {3, true}};

// Of grey on the host, with any chroma.
Ref<GstSample> turned(GstSample* sample, Turn turn) {
  const GstVideoInfo in = info_of(sample);
  const PlaneShape shape = turn.of(shape_of(in));
  const Ref<GstCaps> caps(gst_caps_copy(gst_sample_get_caps(sample)));
  gst_caps_set_simple(caps.get(), "width", G_TYPE_INT, shape.width, "height", G_TYPE_INT,
                      shape.height, "pixel-aspect-ratio", GST_TYPE_FRACTION,
                      turn.swaps_sides() ? in.par_d : in.par_n,
                      turn.swaps_sides() ? in.par_n : in.par_d, nullptr);
  GstVideoInfo out;
  gst_video_info_from_caps(&out, caps.get());
  auto* pixels = static_cast<std::uint8_t*>(g_malloc0(out.size));
  const Ref<GstBuffer> buffer(gst_buffer_new_wrapped(pixels, out.size));
  gst_buffer_copy_into(buffer.get(), gst_sample_get_buffer(sample),
                       GstBufferCopyFlags(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS), 0,
                       -1);
  GstVideoFrame frame;
  if (!gst_video_frame_map(&frame, &in, gst_sample_get_buffer(sample), GST_MAP_READ)) {
    throw Failure("a grey frame cannot be mapped");
  }
  for (int plane = 0; plane < int(GST_VIDEO_INFO_N_PLANES(&in)); ++plane) {
    turn_rows({static_cast<std::uint8_t*>(frame.data[plane]), frame.info.stride[plane],
               shape_of(in, plane)},
              turn, {pixels + out.offset[plane], out.stride[plane], shape_of(out, plane)});
  }
  gst_video_frame_unmap(&frame);
  return Ref<GstSample>(
      gst_sample_new(buffer.get(), caps.get(), gst_sample_get_segment(sample), nullptr));
}

// For frames that are not yet turned. With a size asked for, pixels become square.
Ref<GstCaps> gray_caps(const GstStructure* in, const ReadOptions& options, bool sideways) {
  int in_width = 1;
  int in_height = 1;
  int pixel_width = 1;
  int pixel_height = 1;
  gst_structure_get(in, "width", G_TYPE_INT, &in_width, "height", G_TYPE_INT, &in_height, nullptr);
  gst_structure_get_fraction(in, "pixel-aspect-ratio", &pixel_width, &pixel_height);
  pixel_width = pixel_width > 0 ? pixel_width : pixel_height;
  int width = sideways ? options.height : options.width;
  int height = sideways ? options.width : options.height;
  if (width == 0 && height == 0) {
    width = in_width;
    height = in_height;
  } else {
    const AspectRatio shape{double(in_width) * pixel_width, double(in_height) * pixel_height};
    width = width != 0 ? width : shape.width_for(height);
    height = height != 0 ? height : shape.height_for(width);
    pixel_width = pixel_height = 1;
  }
  Ref<GstCaps> caps(gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING, gst_video_format_to_string(options.format), "width",
      G_TYPE_INT, width, "height", G_TYPE_INT, height, "pixel-aspect-ratio", GST_TYPE_FRACTION,
      pixel_width, pixel_height, "interlace-mode", G_TYPE_STRING, "progressive", nullptr));
  if (options.on_device) {
    gst_caps_set_features_simple(caps.get(), gst_caps_features_from_string("memory:CUDAMemory"));
  }
  return caps;
}

}  // namespace

GrayChain::GrayChain(Pipeline& pipeline, const ReadOptions& options)
    : pipeline_(pipeline),
      options_(options),
      gray_(pipeline.add("cudatogray", options.properties)),
      filter_(pipeline.add("capsfilter")),
      sink_(pipeline.add_appsink()) {
  Pipeline::link({gray_, filter_});
  // The first CUDA element to start chooses the context, and a decoder would make its own.
  if (options.on_device &&
      gst_element_set_state(gray_, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE) {
    pipeline.check();
  }
}

Ref<GstPad> GrayChain::complete(const GstCaps* caps, GstVideoOrientationMethod orientation) {
  const GstStructure* in = gst_caps_get_structure(caps, 0);
  turn_ = kTurnByOrientation[orientation];
  g_object_set(filter_, "caps", gray_caps(in, options_, turn_.swaps_sides()).get(), nullptr);
  Pipeline::link({filter_, sink_});

  Ref<GstPad> pad(gst_element_get_static_pad(gray_, "sink"));
  if (gst_structure_has_name(in, "video/x-bayer")) {
    return pad;
  }
  deinterlace_and_flatten_at(pad.get());
  // It does no work for a format that cudatogray takes.
  GstElement* convert = pipeline_.add("videoconvert", {{"dither", "none"}});
  // So that the decoder's thread, which copies each frame out, does not convert it too.
  GstElement* queue = pipeline_.add(
      "queue", {{"max-size-buffers", "2"}, {"max-size-bytes", "0"}, {"max-size-time", "0"}});
  Pipeline::link({queue, convert, gray_});
  gst_element_sync_state_with_parent(convert);
  gst_element_sync_state_with_parent(queue);
  return Ref<GstPad>(gst_element_get_static_pad(queue, "sink"));
}

Ref<GstSample> GrayChain::pull() {
  Ref<GstSample> frame = pipeline_.pull(sink_, options_.timeout);
  if (frame) {
    const GstBuffer* buffer = gst_sample_get_buffer(frame.get());
    reached_ = stream_time_of(frame.get());
    if (GST_CLOCK_TIME_IS_VALID(reached_) && GST_BUFFER_DURATION_IS_VALID(buffer)) {
      reached_ += buffer->duration;
    }
    const GstSegment* segment = gst_sample_get_segment(frame.get());
    segment_end_ = GST_CLOCK_TIME_IS_VALID(segment->stop)
                       ? gst_segment_to_stream_time(segment, GST_FORMAT_TIME, segment->stop)
                       : segment->duration;
    // Turning comes last, when a frame is smallest.
    if (turn_ != pending_turn()) {
      frame = turned(frame.get(), turn_);
    }
  }
  return frame;
}

bool GrayChain::has_gpu() const {
  g_autoptr(GstStructure) stats = nullptr;
  g_object_get(gray_, "stats", &stats, nullptr);
  return !says(stats, "backend", "cpu");
}

std::string GrayChain::backend() const {
  g_autoptr(GstStructure) stats = nullptr;
  g_object_get(gray_, "stats", &stats, nullptr);
  guint64 on_gpu = 0;
  guint64 on_cpu = 0;
  gst_structure_get_uint64(stats, "frames-on-gpu", &on_gpu);
  gst_structure_get_uint64(stats, "frames-on-cpu", &on_cpu);
  const std::string gpu = gst_structure_get_string(stats, "device-name");
  const std::string used = on_gpu == 0 ? "CPU" : on_cpu == 0 ? gpu : gpu + " and CPU";
  return gst_structure_get_string(stats, "backend") + (" (" + used + ")");
}

// If the source does not know its size, most demuxers give their duration in the segment alone.
std::optional<GstClockTimeDiff> GrayChain::time_left() const {
  gint64 duration = 0;
  const bool has_answer =
      gst_element_query_duration(sink_, GST_FORMAT_TIME, &duration) && duration > 0;
  const GstClockTime end = has_answer ? duration : segment_end_;
  if (!GST_CLOCK_TIME_IS_VALID(reached_) || !GST_CLOCK_TIME_IS_VALID(end) || end == 0) {
    return std::nullopt;
  }
  return GST_CLOCK_DIFF(reached_, end);
}

std::optional<double> GrayChain::share_done() const {
  gint64 duration = 0;
  if (!GST_CLOCK_TIME_IS_VALID(reached_) ||
      !gst_element_query_duration(sink_, GST_FORMAT_TIME, &duration) || duration <= 0) {
    return std::nullopt;
  }
  return std::min(double(reached_) / double(duration), 1.0);
}

}  // namespace cudagray
