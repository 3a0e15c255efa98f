#include "command/writer.hpp"

#include "reader/caps.hpp"
#include "reader/vips.hpp"

namespace cudagray {
namespace {

// A frame's pixels, with no padding between rows.
class TightFrame {
 public:
  explicit TightFrame(GstSample* sample) {
    const GstVideoInfo info = info_of(sample);
    if (!gst_video_frame_map(&frame_, &info, gst_sample_get_buffer(sample), GST_MAP_READ)) {
      throw Failure("a frame cannot be mapped");
    }
    const auto* first = static_cast<const char*>(frame_.data[0]);
    const std::ptrdiff_t row = std::ptrdiff_t{info.width} * GST_VIDEO_INFO_COMP_PSTRIDE(&info, 0);
    const std::ptrdiff_t stride = frame_.info.stride[0];
    for (int y = 0; stride != row && y < info.height; ++y) {
      packed_.append(first + y * stride, row);
    }
    bytes_ = stride == row ? std::string_view(first, row * info.height) : packed_;
  }
  ~TightFrame() { gst_video_frame_unmap(&frame_); }
  TightFrame(const TightFrame&) = delete;
  TightFrame& operator=(const TightFrame&) = delete;

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] const GstVideoInfo& info() const { return frame_.info; }

 private:
  GstVideoFrame frame_{};
  std::string packed_;
  std::string_view bytes_;
};

std::string encode(const TightFrame& frame, const std::string& type) {
  start_vips();
  vips_error_clear();
  const bool deep = GST_VIDEO_INFO_COMP_DEPTH(&frame.info(), 0) == 16;
  const VipsRef<VipsImage> image(vips_image_new_from_memory(
      frame.bytes().data(), frame.bytes().size(), frame.info().width, frame.info().height, 1,
      deep ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR));
  image->Type = deep ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
  const VipsRef<VipsTarget> target(vips_target_new_to_memory());
  // `strip` leaves out the date, so that equal frames give equal files.
  const std::string format = "." + type + (type.starts_with("jp") ? "[strip,Q=95]" : "[strip]");
  if (vips_image_write_to_target(image.get(), format.c_str(), target.get(), nullptr) != 0) {
    throw_vips_error();
  }
  std::size_t size = 0;
  const void* bytes = vips_blob_get(target->blob, &size);
  return {static_cast<const char*>(bytes), size};
}

// Raw frames or pictures, one after another.
class FrameWriter : public Writer {
 public:
  explicit FrameWriter(const CommandOptions& options)
      : Writer(options.output),
        type_(options.type),
        only_first_(type_.kind == OutputType::Kind::kPicture && options.output != "-") {
    files_.emplace_back(options.output);
  }

  void write(GstSample* sample) override {
    const TightFrame frame(sample);
    if (type_.kind == OutputType::Kind::kRaw) {
      files_.front().write(frame.bytes());
    } else {
      files_.front().write(encode(frame, type_.name));
    }
  }

  [[nodiscard]] bool takes_one_frame() const override { return only_first_; }

 private:
  OutputType type_;
  bool only_first_;
};

// A picture for each frame. Those that would replace older ones wait for the end of the run.
class SequenceWriter : public Writer {
 public:
  SequenceWriter(const CommandOptions& options, NumberedName name)
      : Writer(options.output), type_(options.type.name), numbered_(std::move(name)) {
    const OutputFile can_be_written(numbered_.with(0));
  }

  void write(GstSample* sample) override {
    OutputFile& file = files_.emplace_back(numbered_.with(count_++));
    file.write(encode(TightFrame(sample), type_));
    file.close();
    if (!file.would_replace()) {
      commit_last_file();
    }
  }

 private:
  std::string type_;
  NumberedName numbered_;
  std::int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<Writer> Writer::open(const CommandOptions& options, const Input& input) {
  if (options.numbered) {
    for (const std::filesystem::path& file : options.numbered->existing()) {
      OutputFile::require_other_than(input.file.get(), file);
    }
    return std::make_unique<SequenceWriter>(options, *options.numbered);
  }
  OutputFile::require_other_than(input.file.get(), options.output);
  if (options.type.kind == OutputType::Kind::kVideo) {
    return open_video_writer(options, input.kind != Input::Kind::kFile);
  }
  return std::make_unique<FrameWriter>(options);
}

void Writer::commit_last_file() {
  files_.back().commit();
  files_.pop_back();
  has_committed_a_file_ = true;
}

void Writer::close() {
  finish();
  for (OutputFile& file : files_) {
    file.close();
  }
}

void Writer::commit() {
  close();
  while (!files_.empty()) {
    commit_last_file();
  }
}

std::string Writer::commit_without_replacing() {
  if (files_.empty() || !files_.front().would_replace()) {
    commit();
    return name_;
  }
  close();
  return set_aside().place;
}

Writer::Kept Writer::set_aside() {
  bool has_every_frame = true;
  try {
    close();
  } catch (const Failure&) {
    has_every_frame = false;
  }
  std::vector<std::string> names;
  for (OutputFile& file : files_) {
    if (const std::optional<std::string> name = file.set_aside()) {
      names.push_back(*name);
    }
  }
  if (names.empty()) {
    return {has_committed_a_file_ ? name_ : "", has_every_frame};
  }
  return {names.front() + (names.size() > 1 ? " and others like it" : ""), has_every_frame};
}

}  // namespace cudagray
