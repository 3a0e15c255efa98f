#include "command/writer.hpp"

#include "media/picture/vips.hpp"
#include "media/video/encoder.hpp"

namespace cudagray {
namespace {

std::string_view bytes_of(const Frame& frame) {
  return {reinterpret_cast<const char*>(frame.plane.data), frame.plane.shape.bytes()};
}

std::string encode(const Frame& frame, const std::string& type) {
  start_vips();
  vips_error_clear();
  const PlaneShape shape = frame.plane.shape;
  const bool deep = shape.pixel_size == 2;
  const VipsRef<VipsImage> image(
      vips_image_new_from_memory(frame.plane.data, shape.bytes(), shape.width, shape.height, 1,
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

  void write(const Frame& frame) override {
    if (type_.kind == OutputType::Kind::kRaw) {
      files_.front().write(bytes_of(frame));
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

  void write(const Frame& frame) override {
    OutputFile& file = files_.emplace_back(numbered_.with(count_++));
    file.write(encode(frame, type_));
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

class VideoWriter : public Writer {
 public:
  VideoWriter(const CommandOptions& options, bool is_recording)
      : Writer(options.output), encoder_(options.type.name), is_recording_(is_recording) {
    files_.emplace_back(options.output);
  }

  void write(const Frame& frame) override {
    if (!std::exchange(has_started_, true)) {
      OutputFile& file = files_.front();
      encoder_.start({file.descriptor(), !file.is_direct(), is_recording_});
    }
    encoder_.write(frame);
  }

 private:
  void finish() override { encoder_.finish(); }

  Encoder encoder_;
  bool is_recording_;
  bool has_started_ = false;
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
    return std::make_unique<VideoWriter>(options, input.kind != Input::Kind::kFile);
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
