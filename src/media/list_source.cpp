#include "media/list_source.hpp"

#include <condition_variable>
#include <deque>
#include <thread>

namespace cudagray {
namespace {

// No file is begun while so many wait to be taken, or so many bytes of their frames.
constexpr std::size_t kFilesAheadForAThread = 4;
constexpr std::size_t kMostBytesAhead = 256 << 20;
constexpr std::size_t kFramesAheadInAFile = 2;
constexpr std::chrono::milliseconds kMoment(40);

class ListSource final : public Source {
 public:
  ListSource(FileList list, ReadOptions options, Reading& reading)
      : list_(std::move(list)), options_(std::move(options)), reading_(reading) {
    const unsigned threads = reading.threads();
    workers_wanted_ = std::min<std::size_t>(threads, list_.items.size());
    options_.n_threads = int(threads / std::max<std::size_t>(workers_wanted_, 1));
    options_.backend = Backend::kCpu;
    options_.device_id.reset();
    options_.range = Range::kFull;
    options_.timeout.interrupted = [this] { return is_stopping_.load(); };
  }

  ~ListSource() override {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    may_begin_.notify_all();
    for (File& file : begun_) {
      file.has_room.notify_one();
    }
  }

  std::optional<DecodedFrame> next() override {
    while (workers_.size() < workers_wanted_) {
      workers_.emplace_back(&ListSource::work, this);
    }
    for (std::unique_lock lock(mutex_); done_ < list_.items.size();) {
      const auto has_news = [&] {
        return !begun_.empty() && (begun_.front().has_ended || !begun_.front().frames.empty());
      };
      while (!has_news_.wait_for(lock, kMoment, has_news)) {
        reading_.watchdog.reset();  // Each file has its own.
        reading_.watchdog.check();
      }
      if (!begun_.front().frames.empty()) {
        return take_frame(begun_.front());
      }
      end_file();
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<double> share_done() const override {
    return double(done_) / double(list_.items.size());
  }

 private:
  struct File {
    std::deque<std::pair<Frame, std::optional<std::string>>> frames;  // With the damage so far.
    std::vector<std::string> warnings;
    std::exception_ptr failure;
    bool has_ended = false;
    std::condition_variable has_room;
  };

  DecodedFrame take_frame(File& file) {
    auto [gray, damage] = std::move(file.frames.front());
    file.frames.pop_front();
    file.has_room.notify_one();
    bytes_ahead_ -= gray.plane.shape.bytes();
    pass_on_warnings(file);
    if (damage && !options_.keep_going) {  // For a caller that stops before the file's end.
      reading_.diagnostics.note_damage(0, text_of(list_.items[done_].name, ": ", *damage));
    }
    gray.timing.timestamp = file_start_ + gray.timing.timestamp.value_or(0);
    file_end_ = *gray.timing.timestamp + gray.timing.duration;
    return {.spec = {&options_.format(), gray.plane.shape.width, gray.plane.shape.height},
            .image = {{gray.plane}},
            .pixel_aspect = gray.pixel_aspect,
            .timing = gray.timing,
            .path = std::move(gray.path),
            .owner = std::move(gray.owner)};
  }

  void pass_on_warnings(File& file) {
    for (const std::string& text : std::exchange(file.warnings, {})) {
      reading_.diagnostics.warn(text_of(list_.items[done_].name, ": ", text));
    }
  }

  void end_file() {
    pass_on_warnings(begun_.front());
    const std::exception_ptr failure = begun_.front().failure;
    const std::string& name = list_.items[done_++].name;
    begun_.pop_front();
    may_begin_.notify_one();
    file_start_ = file_end_;
    try {
      if (failure) {
        std::rethrow_exception(failure);
      }
    } catch (const std::exception& cause) {
      if (options_.keep_going && !list_.takes_first_frames) {
        reading_.diagnostics.warn(text_of(name, ": ", cause.what()));
        return;
      }
      if (const auto* unopened = dynamic_cast<const OpenFailure*>(&cause);
          unopened != nullptr && unopened->number != 0) {
        throw OpenFailure(unopened->number, name);
      }
      throw Failure(name, ": ", cause.what());
    }
  }

  void work() {
    const auto may_begin = [&] {
      return is_stopping_ || (begun_.size() < kFilesAheadForAThread * workers_wanted_ &&
                              bytes_ahead_ < kMostBytesAhead);
    };
    std::unique_lock lock(mutex_);
    while (may_begin_.wait(lock, may_begin),
           !is_stopping_ && done_ + begun_.size() < list_.items.size()) {
      const ListItem& item = list_.items[done_ + begun_.size()];
      File& file = begun_.emplace_back();
      may_begin_.notify_one();
      lock.unlock();
      std::exception_ptr failure;
      try {
        read(item, file);
      } catch (const std::exception&) {
        failure = std::current_exception();
      }
      lock.lock();
      file.failure = std::move(failure);
      file.has_ended = true;
      announce(file);
    }
  }

  void read(const ListItem& item, File& file) {
    const Input input = item.open(list_.base);
    Reader reader(input, options_);
    for (bool goes_on = true; goes_on;) {
      std::optional<Frame> frame = list_.takes_first_frames ? reader.first() : reader.next();
      goes_on = frame && !list_.takes_first_frames;
      std::unique_lock lock(mutex_);
      std::ranges::move(reader.take_warnings(), std::back_inserter(file.warnings));
      if (frame) {
        bytes_ahead_ += frame->plane.shape.bytes();
        file.frames.emplace_back(std::move(*frame), reader.damage());
        announce(file);
      }
      file.has_room.wait(lock,
                         [&] { return is_stopping_ || file.frames.size() < kFramesAheadInAFile; });
      goes_on = goes_on && !is_stopping_;
    }
  }

  void announce(const File& file) {
    if (&file == &begun_.front()) {
      has_news_.notify_one();
    }
  }

  const FileList list_;
  ReadOptions options_;  // For each file.
  Reading& reading_;
  std::size_t workers_wanted_;
  double file_start_ = 0;  // Each file's times go on from the last one's.
  double file_end_ = 0;

  std::mutex mutex_;
  std::condition_variable has_news_;
  std::condition_variable may_begin_;
  std::size_t done_ = 0;
  std::deque<File> begun_;  // Those that follow the done ones.
  std::size_t bytes_ahead_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::vector<std::jthread> workers_;  // Last, so that they are joined first.
};

}  // namespace

std::unique_ptr<Reader> read_list(FileList list, const ReadOptions& options) {
  ReadOptions copying = options.for_gray_frames();
  copying.backend = options.backend;
  const auto open = [&](Reading& reading) {
    return std::make_unique<ListSource>(std::move(list), options, reading);
  };
  return std::make_unique<Reader>(open, copying);
}

}  // namespace cudagray
