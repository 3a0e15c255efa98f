#include "media/list_medium.hpp"

#include "media/file_workers.hpp"
#include "media/open_medium.hpp"
#include "media/picture/picture_source.hpp"

namespace cudagray {
namespace {

constexpr std::int64_t kFramesToReadAhead = 4096;
constexpr std::int64_t kPacketsToAFile = 128;  // As an effort counts them.

DecodedFrame view_of(Frame gray, const ReadOptions& options) {
  return {.spec = {&options.format(), gray.plane.shape.width, gray.plane.shape.height},
          .image = {{gray.plane}},
          .pixel_aspect = gray.pixel_aspect,
          .timing = gray.timing,
          .path = std::move(gray.path),
          .owner = std::move(gray.owner),
          .transform = gray.transform};
}

std::uint32_t checksum_of(const Stamp& stamp) {
  return checksum_of_numbers(stamp.size, stamp.modified) & INT32_MAX;
}

class ListSource final : public Source {
 public:
  ListSource(std::shared_ptr<const FileList> list, const ReadOptions& options, Reading& reading)
      : list_(std::move(list)),
        reading_(reading),
        workers_(
            list_->items.size(), std::bind_front(&ListSource::read, this),
            [this](std::size_t file) { return list_->items[file].name; }, options, reading) {}

  std::optional<DecodedFrame> next() override {
    for (; workers_.file() < list_->items.size(); file_start_ = file_end_) {
      const std::string& name = list_->items[workers_.file()].name;
      std::optional<FileWorkers::Piece> piece = take(name);
      if (!piece || !piece->frame) {
        continue;
      }
      // For a caller that stops before the file's end.
      if (piece->damage && !reading_.options.keep_going) {
        reading_.diagnostics.note_damage(0, text_of(name, ": ", *piece->damage));
      }
      Timing& timing = piece->frame->timing;
      timing.timestamp = file_start_ + timing.timestamp.value_or(0);
      file_end_ = *timing.timestamp + timing.duration;
      return view_of(std::move(*piece->frame), reading_.options);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<double> share_done() const override {
    return double(workers_.file()) / double(list_->items.size());
  }

 private:
  std::optional<FileWorkers::Piece> take(const std::string& name) {
    const std::size_t file = workers_.file();
    try {
      return workers_.take();
    } catch (const std::exception& cause) {
      if (workers_.file() == file) {
        throw;  // It is not the file's.
      }
      if (reading_.options.keep_going && !list_->takes_first_frames) {
        reading_.options.warn(text_of(name, ": ", cause.what()));
        return std::nullopt;
      }
      if (const auto* unopened = dynamic_cast<const OpenFailure*>(&cause);
          unopened != nullptr && unopened->number != 0) {
        throw OpenFailure(unopened->number, name);
      }
      throw Failure(name, ": ", cause.what());
    }
  }

  void read(std::size_t file, const ReadOptions& options, const FileWorkers::Put& put) const {
    const Input input = list_->items[file].open(list_->base);
    Reader reader(input, options);
    if (list_->takes_first_frames) {
      put({reader.first()});
      return;
    }
    while (std::optional<Frame> frame = reader.next()) {
      put({std::move(frame), reader.damage()});
    }
  }

  std::shared_ptr<const FileList> list_;
  Reading& reading_;
  double file_start_ = 0;  // Each file's times go on from the last one's.
  double file_end_ = 0;
  FileWorkers workers_;
};

class ListSeeker final : public Seeker {
 public:
  ListSeeker(std::shared_ptr<const FileList> list, const Index& index, ReadOptions options,
             Reading& reading)
      : list_(std::move(list)), index_(index), options_(std::move(options)), reading_(reading) {}

  void request(std::vector<std::int64_t> frames, bool reads_ahead) override {
    wanted_ = std::move(frames);
    done_ = 0;
    const auto ahead = std::span(read_).subspan(taken_);
    if (reads_ahead && std::ranges::includes(ahead, wanted_)) {
      return;
    }
    workers_.reset();
    read_ = wanted_;
    taken_ = 0;
    while (reads_ahead &&
           read_.back() + 1 < std::min(wanted_.back() + kFramesToReadAhead, index_.size())) {
      read_.push_back(read_.back() + 1);
    }
    jobs_.clear();
    for (const std::int64_t& frame : read_) {
      if (!jobs_.empty() && file_of(frame) == file_of(jobs_.back().front())) {
        jobs_.back() = {jobs_.back().data(), &frame + 1};
      } else {
        jobs_.emplace_back(&frame, 1);
      }
    }
    workers_ = std::make_unique<FileWorkers>(
        jobs_.size(), std::bind_front(&ListSeeker::read, this),
        [this](std::size_t job) { return item_of(jobs_[job].front()).name; }, options_, reading_);
  }

  Found next() override {
    const std::int64_t wanted = wanted_[done_++];
    if (!first_ && !options_.keeps_sizes && wanted > 0) {
      ListSeeker other(list_, index_, options_, reading_);
      other.request({0}, false);
      other.next();
      first_ = other.first_;
    }
    std::optional<FileWorkers::Piece> piece;
    while (!piece || read_[taken_++] != wanted) {
      piece = workers_->take();
    }
    Found found{piece->frame ? std::optional(view_of(std::move(*piece->frame), options_))
                             : std::nullopt};
    if (piece->damage) {
      found.damage = text_of(item_of(wanted).name, ": ", *piece->damage);
    }
    if (found.frame && !first_) {
      first_ = found.frame->without_pixels();
    }
    return found;
  }

  [[nodiscard]] std::optional<double> share_done() const override {
    return double(file_of(wanted_[done_ - 1])) / double(list_->items.size());
  }

 private:
  [[nodiscard]] std::int32_t file_of(std::int64_t frame) const {
    return index_.frames[frame].packet;
  }
  [[nodiscard]] const ListItem& item_of(std::int64_t frame) const {
    return list_->items[file_of(frame)];
  }

  // A piece for each of the job's frames, whatever becomes of its file.
  void read(std::size_t job, const ReadOptions& options, const FileWorkers::Put& put) const {
    const std::span<const std::int64_t> frames = jobs_[job];
    const std::int64_t first = index_.starts[file_of(frames.front())].frame;
    std::size_t done = 0;
    try {
      const Input input = item_of(first).open(list_->base);
      if (checksum_of(input.stamp) != index_.frames[first].checksum) {
        throw Failure(kHasChanged);
      }
      if (frames.back() == first &&
          (first + 1 == index_.size() || file_of(first + 1) != file_of(first))) {
        Reader reader(input, options);  // Its only frame needs no index.
        std::optional<Frame> frame = reader.next();
        put({std::move(frame), reader.damage()});
        return;
      }
      Reading reading{options};
      GrayConverter converter(reading);
      const std::unique_ptr<Medium> medium = open_medium(input, reading);
      const Index index = medium->index({.least = index_.summary.basis}).value_or(Index{});
      std::vector<std::int64_t> pages;
      std::ranges::transform(frames, std::back_inserter(pages),
                             [&](std::int64_t frame) { return frame - first; });
      if (pages.back() >= index.size()) {
        throw Failure(index.damage.empty() ? kHoldsNoFrame : index.damage);
      }
      const std::unique_ptr<Seeker> seeker = medium->seek(index);
      seeker->request(pages, false);
      for (; done < frames.size(); ++done) {
        auto [frame, damage] = seeker->next();
        std::optional<Frame> gray;
        if (frame) {
          frame->path = input.file_name();
          gray = converter.convert(*frame, seeker->first());
        }
        put({std::move(gray), std::move(damage)});
      }
    } catch (const std::runtime_error& failure) {
      for (; done < frames.size(); ++done) {
        put({std::nullopt, failure.what()});
      }
    }
  }

  std::shared_ptr<const FileList> list_;
  const Index& index_;
  ReadOptions options_;
  Reading& reading_;
  std::vector<std::int64_t> wanted_;
  std::size_t done_ = 0;
  std::vector<std::int64_t> read_;  // The wanted frames, and those that are read ahead.
  std::size_t taken_ = 0;
  std::vector<std::span<const std::int64_t>> jobs_;  // Those of one file each.
  std::unique_ptr<FileWorkers> workers_;
};

class ListMedium final : public Medium {
 public:
  ListMedium(std::shared_ptr<const FileList> list, ReadOptions options, Reading& reading)
      : list_(std::move(list)), options_(std::move(options)), reading_(reading) {}

  std::unique_ptr<Source> play() override {
    return std::make_unique<ListSource>(list_, options_, reading_);
  }

  // Each file is a start. A caller that could as well play the list is left to do so if one is bad.
  std::optional<Index> index(const IndexEffort& effort) override {
    Index all;
    all.summary.basis = effort.least;
    for (const ListItem& item : list_->items) {
      if (std::ssize(all.starts) >= effort.packets / kPacketsToAFile) {
        all.summary.is_whole = false;
        break;
      }
      Stamp stamp;
      std::optional<Index> own = index_of(item, {effort.least, effort.most}, stamp);
      if (!own && effort.most != Index::Basis::kFrames) {
        return std::nullopt;
      }
      if (!own) {  // It keeps a place, and fails when that is asked for.
        own.emplace().add_frame(kStillTiming, 0);
      }
      if (!own->damage.empty()) {
        all.add_damage(all.size() + std::min(own->summary.first_damaged, own->size() - 1),
                       text_of(item.name, ": ", own->damage));
      }
      const auto file = std::int32_t(all.starts.size());
      const double start = all.summary.duration;
      all.starts.push_back({.packet = file, .frame = std::int32_t(all.size())});
      for (std::int64_t frame = 0; frame < own->size(); ++frame) {
        Timing timing = own->timing_of(frame);
        timing.timestamp = start + timing.timestamp.value_or(0);
        all.add_frame(timing, file, checksum_of(stamp));
      }
    }
    return all;
  }

  std::unique_ptr<Seeker> seek(const Index& index) override {
    return std::make_unique<ListSeeker>(list_, index, options_, reading_);
  }

 private:
  std::optional<Index> index_of(const ListItem& item, const IndexEffort& effort, Stamp& stamp) try {
    reading_.watchdog.reset();
    reading_.watchdog.check();
    // To open a pipe twice would lose its bytes.
    if (std::error_code error;
        !item.contents &&
        (item.name == "-" || !std::filesystem::is_regular_file(list_->base / item.name, error))) {
      return std::nullopt;
    }
    const Input input = item.open(list_->base);
    stamp = input.stamp;
    std::optional<Index> index = open_medium(input, reading_)->index(effort);
    return index && index->frames.empty() ? std::nullopt : std::move(index);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }

  std::shared_ptr<const FileList> list_;
  ReadOptions options_;
  Reading& reading_;
};

}  // namespace

std::unique_ptr<Medium> open_list(std::shared_ptr<const FileList> list, const ReadOptions& options,
                                  Reading& reading) {
  return std::make_unique<ListMedium>(std::move(list), options, reading);
}

ReadOptions options_behind_list(const ReadOptions& options) {
  ReadOptions copying = options.for_gray_frames();
  copying.backend = options.backend;
  copying.reconnects = false;
  return copying;
}

std::unique_ptr<Reader> read_list(FileList list, const ReadOptions& options) {
  const auto open = [&](Reading& reading) {
    return open_list(std::make_shared<FileList>(std::move(list)), options, reading);
  };
  return std::make_unique<Reader>(open, options_behind_list(options));
}

}  // namespace cudagray
