// Encodes I420 frames of one size into MP4, Matroska or WebM.
#include <gst/app/app.h>

#include "command/writer.hpp"
#include "reader/caps.hpp"
#include "reader/pipeline.hpp"

namespace cudagray {
namespace {

constexpr GstClockTime kUsualDuration = GST_SECOND / 25;
constexpr int kShortestSide = 16;  // The muxers drop smaller frames, at times with no error.
constexpr guint64 kQueuedBytes = 8 << 20;
constexpr gulong kPollMicroseconds = 1000;

// At faster or coarser settings, plain black and white come back a level or two off.
GstElement* add_encoder(Pipeline& pipeline, bool is_h264) {
  if (is_h264) {
    // With B-frames at a varying rate, mp4mux's edit list cuts off the last frames.
    return pipeline.add(
        "x264enc",
        {{"speed-preset", "veryfast"}, {"pass", "quant"}, {"quantizer", "16"}, {"bframes", "0"}});
  }
  // It flushes libvpx only once, which loses frames that lag behind if they are large.
  return pipeline.add("vp9enc", {{"deadline", "1"},
                                 {"cpu-used", "4"},
                                 {"threads", "8"},
                                 {"row-mt", "true"},
                                 {"min-quantizer", "16"},
                                 {"max-quantizer", "16"},
                                 {"lag-in-frames", "0"}});
}

// An ordinary MP4 plays only with the index at its end. In fragments, each has its own.
GstElement* add_muxer(Pipeline& pipeline, const std::string& type, bool is_recording) {
  if (type == "mp4") {
    return pipeline.add("mp4mux", {{"fragment-duration", is_recording ? "500" : "0"}});
  }
  return pipeline.add(type == "webm" ? "webmmux" : "matroskamux");
}

void check_size(GstSample* frame) {
  if (const GstVideoInfo info = info_of(frame); std::min(info.width, info.height) < kShortestSide) {
    throw Failure("a video needs at least ", kShortestSide, " pixels a side, not ", info.width, "x",
                  info.height);
  }
}

// Some demuxers make a rate up, and players then drop the frames that exceed it.
Ref<GstCaps> caps_with_true_rate(GstSample* first, GstSample* second) {
  Ref<GstCaps> caps(gst_caps_copy(gst_sample_get_caps(first)));
  const GstVideoInfo info = info_of(first);
  const GstBuffer* buffer = gst_sample_get_buffer(first);
  const GstClockTimeDiff step = GST_CLOCK_DIFF(buffer->pts, gst_sample_get_buffer(second)->pts);
  const double seconds = double(step) / GST_SECOND;
  // An edit list that begins within the first frame shortens it, and says nothing of the rate.
  const bool clipped = buffer->pts == gst_sample_get_segment(first)->start && buffer->pts > 0 &&
                       GstClockTime(step) == buffer->duration;
  if (!clipped && seconds >= 0.002 && info.fps_n > 0 && seconds * info.fps_n < 0.9 * info.fps_d) {
    const int rate = std::max(int(1 / (seconds - 0.0005)), 1);  // Times may be whole milliseconds.
    gst_caps_set_simple(caps.get(), "framerate", GST_TYPE_FRACTION, rate, 1, nullptr);
  }
  return caps;
}

// Keeps a stream's times, but starts at 0 and goes on where they are missing or begin again.
class Timeline {
 public:
  void stamp(GstBuffer* buffer, const GstSegment* segment) {
    const GstClockTime given =
        gst_segment_to_running_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
    if (std::exchange(base_, segment->base) == segment->base) {
      // A demuxer may have moved the segment's start, on finding sound that begins earlier.
      last_given_ = gst_segment_to_running_time(segment, GST_FORMAT_TIME, last_pts_);
    }
    GstClockTime time = end_;
    // A decoder that guesses times can give one twice, but for its rounding.
    if (GST_CLOCK_TIME_IS_VALID(given) && GST_CLOCK_TIME_IS_VALID(last_given_) &&
        given > last_given_ + duration_ / 1000) {
      time = start_ + (given - last_given_);
    }
    if (GST_BUFFER_DURATION_IS_VALID(buffer) && GST_BUFFER_DURATION(buffer) > 0) {
      duration_ = GST_BUFFER_DURATION(buffer);
    }
    last_given_ = given;
    last_pts_ = GST_BUFFER_PTS(buffer);
    GST_BUFFER_PTS(buffer) = start_ = time;
    GST_BUFFER_DTS(buffer) = GST_CLOCK_TIME_NONE;
    GST_BUFFER_DURATION(buffer) = duration_;
    end_ = start_ + duration_;
  }

 private:
  GstClockTime base_ = 0;
  GstClockTime last_pts_ = GST_CLOCK_TIME_NONE;
  GstClockTime last_given_ = GST_CLOCK_TIME_NONE;
  GstClockTime start_ = 0;
  GstClockTime end_ = 0;
  GstClockTime duration_ = kUsualDuration;
};

class VideoWriter : public Writer {
 public:
  VideoWriter(const CommandOptions& options, bool is_recording)
      : Writer(options.output), is_h264_(g_str_equal(options.type.name, "mp4")) {
    files_.emplace_back(options.output);
    source_ = pipeline_.add("appsrc", {{"format", "time"}, {"max-bytes", "0"}});
    encoder_ = add_encoder(pipeline_, is_h264_);
    GstElement* muxer = add_muxer(pipeline_, options.type.name, is_recording);
    sink_ = pipeline_.add("fdsink", {{"sync", "false"}, {"async", "false"}});
    Pipeline::link({encoder_, muxer, sink_});
  }

  // The first frame waits for the second, which shows whether the stated frame rate is true.
  void write(GstSample* frame) override {
    if (std::exchange(is_empty_, false)) {
      check_size(frame);
      first_.reset(gst_sample_ref(frame));
      return;
    }
    if (first_) {
      start(caps_with_true_rate(first_.get(), frame).get());
    }
    push(frame);
  }

 private:
  void push(GstSample* frame) {
    // appsrc's own blocking would not end at an error.
    wait_until([&] { return gst_app_src_get_current_level_bytes(appsrc()) < kQueuedBytes; });
    GstBuffer* buffer = gst_buffer_copy(gst_sample_get_buffer(frame));  // Not of its pixels.
    timeline_.stamp(buffer, gst_sample_get_segment(frame));
    gst_app_src_push_buffer(appsrc(), buffer);
  }

  // These caps hold for the whole video, as muxers refuse any change.
  void start(const GstCaps* caps) {
    const GstVideoInfo info = info_of(first_.get());
    gst_app_src_set_caps(appsrc(), caps);
    if (is_h264_ && (info.width % 2 != 0 || info.height % 2 != 0)) {
      // H.264 has odd sizes only with full-size chroma.
      const Ref<GstCaps> full(gst_caps_copy(caps));
      gst_caps_set_simple(full.get(), "format", G_TYPE_STRING, "Y444", nullptr);
      Pipeline::link(
          {source_, pipeline_.add("videoconvert"), pipeline_.add_filter(full.get()), encoder_});
    } else {
      Pipeline::link({source_, encoder_});
    }
    g_object_set(sink_, "fd", files_.front().descriptor(), nullptr);
    pipeline_.play();
    push(std::exchange(first_, nullptr).get());
  }

  void finish() override {
    if (first_) {
      start(gst_sample_get_caps(first_.get()));
    }
    gst_app_src_end_of_stream(appsrc());
    wait_until([&] { return pipeline_.has_ended(); });
    pipeline_.stop();
  }

  template <typename Condition>
  void wait_until(Condition holds) try {
    while (!holds()) {
      pipeline_.check();
      g_usleep(kPollMicroseconds);
    }
    pipeline_.check();
  } catch (const Failure&) {
    pipeline_.stop();  // Its file is about to be closed.
    throw;
  }

  [[nodiscard]] GstAppSrc* appsrc() const { return GST_APP_SRC(source_); }

  bool is_h264_;
  Pipeline pipeline_;
  GstElement* source_;
  GstElement* encoder_;
  GstElement* sink_;
  Timeline timeline_;
  bool is_empty_ = true;
  Ref<GstSample> first_;  // Until the pipeline starts.
};

}  // namespace

std::unique_ptr<Writer> open_video_writer(const CommandOptions& options, bool is_recording) {
  return std::make_unique<VideoWriter>(options, is_recording);
}

}  // namespace cudagray
