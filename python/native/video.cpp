// RandomAccess, on the caller's thread.
#include <sys/syscall.h>

#include "media/random_access.hpp"
#include "native/binding.hpp"

namespace cudagray {
namespace {

constexpr std::chrono::milliseconds kSignalInterval(100);

// A call from Python, for the callbacks that come on its thread.
class Call {
 public:
  Call() : outer_(std::exchange(current_, this)) {}
  ~Call() { current_ = outer_; }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  static void warn(const std::string& text) { current_->warnings.push_back(text); }

  // Only the main thread runs signal handlers.
  static bool is_interrupted() {
    Call* call = current_;
    if (call != nullptr && !call->has_raised && Clock::now() >= call->next_look_) {
      call->next_look_ = Clock::now() + kSignalInterval;
      if (syscall(SYS_gettid) == getpid()) {  // glibc 2.28 has no gettid().
        const nb::gil_scoped_acquire locked;
        call->has_raised = PyErr_CheckSignals() != 0;
      }
    }
    return call != nullptr && call->has_raised;
  }

  std::vector<std::string> warnings;
  bool has_raised = false;

 private:
  static inline thread_local Call* current_ = nullptr;

  Call* outer_;
  Clock::time_point next_look_ = Clock::now() + kSignalInterval;
};

class Video {
 public:
  // `warn` takes a warning's text.
  Video(const std::vector<Item>& items, bool is_folder, const nb::bytes& base, ReadOptions options,
        nb::callable warn)
      : device_id_(options.device_id), warn_(std::move(warn)) {
    options.warn = Call::warn;
    options.timeout.interrupted = Call::is_interrupted;
    FileList files = list_of(items);
    files.base = base.c_str();
    access_ = without_gil(
        [&] { return std::make_unique<RandomAccess>(std::move(files), is_folder, options); });
  }
  Video(const Video&) = delete;
  ~Video() {
    const WithoutGil unlocked;
    access_.reset();
  }

  std::int64_t size() { return index()->size(); }
  double fps() { return index()->fps(); }
  double duration() { return index()->summary.duration; }

  nb::bytes timestamps() {
    const std::vector<double> all = index()->timestamps();
    return nb::bytes(all.data(), all.size() * sizeof all[0]);
  }

  std::int64_t index_at(double seconds) {
    return call([&] { return access_->index()->require_frame_at(seconds); });
  }

  nb::tuple description() {
    const Description all = call([&] { return access_->description(); });
    return nb::make_tuple(all.codec, nb::make_tuple(all.width, all.height), all.depth, all.transfer,
                          nb::make_tuple(all.gray.height, all.gray.width));
  }

  nb::tuple read(const std::vector<std::int64_t>& frames) {
    GpuFrames* lender = nullptr;
    const Batch batch = call([&] {
      Batch read = access_->read(frames);
      if (device_id_) {
        const std::shared_ptr<GpuFrames> gpu = GpuFrames::without_source(*device_id_);
        lender = gpu.get();
        read.first = gpu->lend(std::move(read.first), frames.size());
      }
      return read;
    });
    return tuple_of(batch, lender);
  }

  void close() {
    const WithoutGil unlocked;
    access_->close();
  }

  using Saved = std::pair<std::optional<std::pair<std::int64_t, std::int64_t>>, nb::bytes>;

  [[nodiscard]] Saved save() const {
    const auto [stamp, index] = access_->knowledge();
    const std::string bytes = index ? index->save() : "";
    return {stamp ? std::optional(std::pair(stamp->size, stamp->modified)) : std::nullopt,
            nb::bytes(bytes.data(), bytes.size())};
  }

  void load(const Saved& saved) {
    const auto& [stamp, bytes] = saved;
    std::optional<Index> index = Index::load({bytes.c_str(), bytes.size()});
    access_->adopt({stamp ? std::optional(Stamp{stamp->first, stamp->second}) : std::nullopt,
                    index ? std::make_shared<Index>(std::move(*index)) : nullptr});
  }

 private:
  template <typename Work>
  std::invoke_result_t<Work> call(const Work& work) {
    Call call;  // NOLINT(misc-const-correctness): the callbacks change it.
    std::optional<std::invoke_result_t<Work>> result;
    std::optional<std::string> out_of_range;
    try {
      without_gil([&] {
        try {
          result = work();
        } catch (const std::out_of_range& error) {
          out_of_range = error.what();
        }
      });
    } catch (const Failure&) {
      if (!call.has_raised) {
        throw;
      }
    }
    if (call.has_raised) {
      throw nb::python_error();
    }
    for (const std::string& text : call.warnings) {
      warn_(redacted(text));
    }
    return result ? std::move(*result) : throw nb::index_error(out_of_range.value_or("").c_str());
  }

  std::shared_ptr<const Index> index() {
    std::shared_ptr<const Index> known = access_->knowledge().index;
    return known ? known : call([&] { return access_->index(); });
  }

  std::optional<int> device_id_;
  nb::callable warn_;
  std::unique_ptr<RandomAccess> access_;
};

}  // namespace

void bind_video(nb::module_& module) {
  nb::class_<Video>(module, "Video")
      .def(nb::init<const std::vector<Item>&, bool, const nb::bytes&, ReadOptions, nb::callable>())
      .def("size", &Video::size)
      .def("fps", &Video::fps)
      .def("duration", &Video::duration)
      .def("timestamps", &Video::timestamps)
      .def("index_at", &Video::index_at)
      .def("description", &Video::description)
      .def("read", &Video::read)
      .def("close", &Video::close)
      .def("save", &Video::save)
      .def("load", &Video::load);
}

}  // namespace cudagray
