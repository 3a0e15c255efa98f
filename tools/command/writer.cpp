#include "command/writer.hpp"

#include "command/picture_encoder.hpp"
#include "media/reader.hpp"
#include "media/video/encoder.hpp"

namespace cudagray {
namespace {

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
      files_.front().write(encode_picture(frame, type_.name));
    }
  }

  [[nodiscard]] bool takes_one_frame() const override { return only_first_; }

 private:
  OutputType type_;
  bool only_first_;
};

// The header counts each frame once it is written, so the file is whole at any time.
class NumPyWriter : public Writer {
 public:
  explicit NumPyWriter(const CommandOptions& options) : Writer(options.output) {
    add_regular_file("a NumPy array");
  }

  void write(const Frame& frame) override {
    OutputFile& file = files_.front();
    if (count_ == 0) {
      file.write(header_for(frame.plane.shape));
    }
    file.write(bytes_of(frame));
    ++count_;
    const std::string header = header_for(frame.plane.shape);
    if (pwrite(file.descriptor(), header.data(), header.size(), 0) != std::ssize(header)) {
      throw Failure(system_cause());
    }
  }

 private:
  // Of the format's version 1.0, with room for any count.
  [[nodiscard]] std::string header_for(PlaneShape shape) const {
    constexpr std::size_t kSize = 128;
    constexpr std::string_view kMagic("\x93NUMPY\1\0", 8);
    std::string header =
        text_of(kMagic, char{kSize - kMagic.size() - 2}, '\0', "{'descr': '",
                shape.pixel_size == 1 ? "|u1" : "<u2", "', 'fortran_order': False, 'shape': (",
                count_, ", ", shape.height, ", ", shape.width, ")}");
    header.resize(kSize - 1, ' ');
    return header + '\n';
  }

  std::int64_t count_ = 0;
};

// A picture for each frame. Those that would replace older ones wait for the end of the run.
class SequenceWriter : public Writer {
 public:
  SequenceWriter(const CommandOptions& options, NumberedName name)
      : Writer(options.output), type_(options.type), numbered_(std::move(name)) {
    const OutputFile can_be_written(numbered_.with(0));
  }

  void write(const Frame& frame) override {
    OutputFile& file = files_.emplace_back(numbered_.with(count_++));
    if (type_.kind == OutputType::Kind::kTiff) {
      TiffEncoder(file.descriptor(), false).write(frame);
    } else {
      file.write(encode_picture(frame, type_.name));
    }
    file.close();
    if (!file.would_replace()) {
      commit_last_file();
    }
  }

 private:
  OutputType type_;
  NumberedName numbered_;
  std::int64_t count_ = 0;
};

// A page for each frame.
class TiffWriter : public Writer {
 public:
  explicit TiffWriter(const CommandOptions& options) : Writer(options.output) {
    add_regular_file("a TIFF");
  }

  void write(const Frame& frame) override {
    if (!encoder_) {
      encoder_ = std::make_unique<TiffEncoder>(files_.front().descriptor(), false);
    }
    if (!encoder_->has_room_for(frame)) {
      copy_to_bigtiff(frame.plane.shape.pixel_size == 2);
    }
    encoder_->write(frame);
  }

 private:
  void finish() override { encoder_.reset(); }

  void copy_to_bigtiff(bool deep) {
    const Input pages{.name = "", .file = Descriptor(dup(files_.front().descriptor()))};
    ReadOptions options;
    options.gray_format = deep ? &kGray16 : &kGray8;
    options.keeps_sizes = true;
    Reader reader(pages, options);
    encoder_ = std::make_unique<TiffEncoder>(files_.emplace_back(name_).descriptor(), true);
    while (const std::optional<Frame> page = reader.next()) {
      encoder_->write(*page);
    }
    files_.pop_front();
  }

  std::unique_ptr<TiffEncoder> encoder_;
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

std::unique_ptr<Writer> Writer::open(const CommandOptions& options, const InputFiles& inputs,
                                     bool is_recording) {
  if (options.numbered) {
    for (const std::filesystem::path& file : options.numbered->existing()) {
      inputs.protect_from(file);
    }
    return std::make_unique<SequenceWriter>(options, *options.numbered);
  }
  inputs.protect_from(options.output);
  if (options.type.kind == OutputType::Kind::kTiff) {
    return std::make_unique<TiffWriter>(options);
  }
  if (options.type.kind == OutputType::Kind::kNumPy) {
    return std::make_unique<NumPyWriter>(options);
  }
  if (options.type.kind == OutputType::Kind::kVideo) {
    return std::make_unique<VideoWriter>(options, is_recording);
  }
  return std::make_unique<FrameWriter>(options);
}

void Writer::add_regular_file(const char* kind) {
  if (files_.emplace_back(name_).is_direct()) {
    throw Failure(kind, " needs a regular file");
  }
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
