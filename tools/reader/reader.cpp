#include "reader/reader.hpp"

#include "reader/container.hpp"
#include "reader/decoder.hpp"
#include "reader/launch_line.hpp"
#include "reader/picture_stream.hpp"

namespace cudagray {

constexpr double kLeastShareOfVideo = 0.8;

class Reader::Source {
 public:
  Source(Input given, ReadOptions read_options)
      : options(std::move(read_options)), input(std::move(given)), given_kind(input.kind) {
    if (input.file) {
      open_bytes();
    } else if (input.kind == Input::Kind::kPipeline) {
      make_chain();
      launch_line = std::make_unique<LaunchLine>(*pipeline, *chain, input.name, options);
      pipeline->play();
    } else {
      start_video();
    }
  }

  // The pipeline's probes use the options, and its threads the other members.
  ~Source() { stop(); }

  Ref<GstSample> next() {
    Ref<GstSample> frame = launch_line ? chain->pull()
                           : pictures  ? next_picture()
                                       : next_video_frame();
    if (!frame && !had_frame) {
      throw Failure("it holds no frame");
    }
    if (!frame && is_unsized_stream()) {
      require_stated_duration();
    }
    had_frame = true;
    return frame;
  }

  // A server that states a number of bytes has a file, and it is an error if they do not all come.
  [[nodiscard]] bool is_unsized_stream() const {
    return given_kind == Input::Kind::kStream && decoder && !decoder->source_has_size();
  }

  ReadOptions options;
  Input input;
  Input::Kind given_kind;
  std::unique_ptr<Pipeline> pipeline;
  std::unique_ptr<GrayChain> chain;

 private:
  void open_bytes() {
    bytes = std::make_unique<ByteStream>(input);
    bytes->hold(Container::kHeadBytes, options.timeout);
    if (bytes->held.empty()) {
      throw Failure("it is empty");
    }
    const std::string_view head = std::string_view(bytes->held).substr(0, Container::kHeadBytes);
    container = Container(head);
    // GStreamer does not know every kind of BMP, PNM or TIFF.
    if (container.type.starts_with("image/") ||
        (container.type.empty() && Picture::is_known(head))) {
      pictures = std::make_unique<PictureStream>(input, *bytes, container.type, options.timeout);
      return;
    }
    if (container.type == "application/x-gst-av-nut") {
      throw Failure("GStreamer cannot read NUT to its end; use Matroska");
    }
    if (input.kind == Input::Kind::kPipe && container.needs_seeking) {
      copy_to_temporary_file();
    }
    if (container.is_y4m) {
      drop_y4m_extensions(bytes->held);
    } else if (input.kind == Input::Kind::kFile) {
      bytes.reset();
      if (container.is_mp4) {
        container.read_index(input.file.get());
      } else if (container.is_playlist) {
        input = input.by_its_own_uri();  // It names files beside itself.
      }
    }
    if (container.is_full_range && !options.sets("input-range", "limited")) {
      options.properties["input-range"] = "full";
    }
    start_video();
  }

  void copy_to_temporary_file() {
    Input copy = Input::temporary();
    for (; bytes->hold(1, options.timeout); bytes->held.clear()) {
      if (!write_all(copy.file.get(), bytes->held)) {
        throw Failure("this kind of video needs a copy in ", g_get_tmp_dir(),
                      " to be read from a pipe: ", system_cause());
      }
    }
    bytes.reset();
    input = std::move(copy);
  }

  void make_chain() {
    pipeline = std::make_unique<Pipeline>();
    chain = std::make_unique<GrayChain>(*pipeline, options);
  }

  void start_video() {
    make_chain();
    decoder = std::make_unique<Decoder>(*pipeline, *chain, input, bytes.get(), container, options);
    explaining([&] { pipeline->play(); });
  }

  void stop() {
    launch_line.reset();
    decoder.reset();
    chain.reset();
    pipeline.reset();
  }

  Ref<GstSample> next_video_frame() {
    Ref<GstSample> frame;
    explaining([&] { frame = chain->pull(); });
    if (pictures) {
      return next_picture();
    }
    if (!frame) {
      require_whole_file();
      warn_of_an_early_end();
    }
    return frame;
  }

  // Gives a failure its real cause, where that is known.
  template <typename Step>
  void explaining(Step step) {
    try {
      step();
    } catch (const Failure& failure) {
      if (decoder->found_picture()) {
        stop();
        bytes = std::make_unique<ByteStream>(input);
        pictures = std::make_unique<PictureStream>(input, *bytes, "", options.timeout);
        return;
      }
      if (input.kind == Input::Kind::kFile) {
        require_whole_file();
      }
      throw Failure(decoder->explain(failure.what()));
    }
  }

  void require_whole_file() const {
    const std::uint64_t size = bytes ? bytes->total() : lseek(input.file.get(), 0, SEEK_END);
    if (size < container.declared_size) {
      throw Failure(bytes && !bytes->has_ended() ? "it is damaged, within the first "
                                                 : "it is truncated, to ",
                    size, " of its ", container.declared_size, " bytes");
    }
  }

  void require_stated_duration() const {
    const std::optional<GstClockTimeDiff> left = chain->time_left();
    if (!left || *left > GST_SECOND) {
      throw Failure(left ? "the stream ended before its stated duration" : "the live stream ended");
    }
  }

  // Some demuxers take damage for the end. But sound may outlast the video, so this is no error.
  void warn_of_an_early_end() {
    const std::optional<double> share = chain->share_done();
    if (container.states_duration && share && *share < kLeastShareOfVideo) {
      pipeline->warn(text_of("the video ends after ", int(*share * 100),
                             "% of the file's stated length, so the rest may be damaged"));
    }
  }

  // The chain starts after the first picture is decoded, so that a bad one is refused at once.
  Ref<GstSample> next_picture() {
    Ref<GstSample> picture = pictures->next();
    if (!picture) {
      return nullptr;
    }
    GstCaps* caps = gst_sample_get_caps(picture.get());
    if (!pipeline) {
      make_chain();
      appsrc = GST_APP_SRC(pipeline->add("appsrc", {{"format", "time"}}));
      gst_pad_link(GST_BASE_SRC_PAD(appsrc),
                   chain->complete(caps, GST_VIDEO_ORIENTATION_IDENTITY).get());
      pipeline->play();
    }
    gst_app_src_set_caps(appsrc, caps);
    // With the only reference, the chain can flatten it in place.
    GstBuffer* buffer = gst_buffer_ref(gst_sample_get_buffer(picture.get()));
    picture.reset();
    GST_BUFFER_PTS(buffer) = picture_time;
    picture_time += GST_BUFFER_DURATION(buffer);
    gst_app_src_push_buffer(appsrc, buffer);
    return chain->pull();
  }

  std::unique_ptr<ByteStream> bytes;
  bool had_frame = false;

  Container container;
  std::unique_ptr<Decoder> decoder;
  std::unique_ptr<LaunchLine> launch_line;

  std::unique_ptr<PictureStream> pictures;
  GstAppSrc* appsrc = nullptr;
  GstClockTime picture_time = 0;
};

Reader::Reader(Input input, ReadOptions options)
    : source_(std::make_unique<Source>(std::move(input), std::move(options))) {}

Reader::~Reader() = default;

Ref<GstSample> Reader::next() { return source_->next(); }

bool Reader::is_live() const {
  return source_->pipeline->is_live() ||
         (source_->is_unsized_stream() && !source_->chain->time_left());
}

bool Reader::is_file() const { return source_->given_kind == Input::Kind::kFile; }

std::optional<double> Reader::share_done() const { return source_->chain->share_done(); }

bool Reader::may_be_endless() const {
  const bool is_pipeline = source_->given_kind == Input::Kind::kPipeline;
  return is_live() || (!is_file() && !is_pipeline && !share_done());
}

Turn Reader::pending_turn() const { return source_->chain->pending_turn(); }

bool Reader::has_gpu() const { return source_->chain->has_gpu(); }

std::string Reader::backend() const { return source_->chain->backend(); }

std::set<std::string> Reader::warnings() const { return source_->pipeline->warnings(); }

}  // namespace cudagray
