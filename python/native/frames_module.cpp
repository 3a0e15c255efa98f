// cudagray._frames: the command's Reader, for Python.
#include "core/views.hpp"
#include "media/folder.hpp"
#include "media/list_medium.hpp"
#include "media/video/log.hpp"
#include "native/binding.hpp"
#include "native/frame_queue.hpp"
#include "native/options.hpp"
#include "native/pipeline_source.hpp"

namespace cudagray {
namespace {

// The caller must stop it.
class QueuedSource {
 public:
  // `pipeline` holds the files of the library and of the plugin, if `name` is a pipeline.
  QueuedSource(const nb::bytes& name,
               const std::optional<std::pair<nb::bytes, nb::bytes>>& pipeline,
               const ReadOptions& options, std::size_t batch) {
    const std::string text(name.c_str());
    FrameQueue::OpenReader open;
    if (pipeline) {
      open = [text, files = PipelineFiles{pipeline->first.c_str(), pipeline->second.c_str()}](
                 const ReadOptions& options) { return read_pipeline(files, text, options); };
    } else {
      open = [input = without_gil([&] { return std::make_shared<Input>(Input::open(text)); })](
                 const ReadOptions& options) { return std::make_unique<Reader>(*input, options); };
    }
    queue_ = without_gil([&] { return FrameQueue::start(std::move(open), options, batch); });
  }

  QueuedSource(const std::vector<Item>& items, bool takes_first_frames, ReadOptions options,
               std::size_t batch) {
    FileList list = list_of(items);
    list.takes_first_frames = takes_first_frames;
    options.keeps_sizes = true;
    auto open = [list = std::move(list)](const ReadOptions& options) mutable {
      return read_list(std::move(list), options);
    };
    queue_ = without_gil([&] { return FrameQueue::start(std::move(open), options, batch); });
  }

  nb::object take() {
    maker_.require_here();
    const std::optional<FrameQueue::Item> item = without_gil([&] { return queue_->take(); });
    return item ? tuple_of(item->batch, item->lender) : nb::object(nb::none());
  }

  [[nodiscard]] bool has_ended() const { return queue_->has_ended(); }

  nb::list take_warnings() {
    return maker_.is_elsewhere() ? nb::list() : redacted(queue_->take_warnings());
  }

  bool stop() {
    const WithoutGil unlocked;
    return maker_.is_elsewhere() || queue_->stop();
  }

 private:
  Maker maker_;
  std::shared_ptr<FrameQueue> queue_;
};

// On the caller's thread, which no signal can interrupt. So the input must be a file.
nb::tuple read_first(const Item& given, ReadOptions options) {
  const ListItem item = item_of(given);
  std::vector<std::string> warnings;
  options.warn = [&](const std::string& text) { warnings.push_back(text); };
  Frame frame = without_gil([&] {
    const Input input = item.open();
    return Reader(input, std::move(options)).first();
  });
  return nb::make_tuple(tuple_of(batch_of(std::move(frame)), nullptr), redacted(warnings));
}

std::vector<Item> items_in(const nb::bytes& folder) {
  std::vector<Item> items;
  for (const std::string& file :
       without_gil([name = std::string(folder.c_str())] { return pictures_in(name); })) {
    items.emplace_back(nb::bytes(file.c_str()), nb::none());
  }
  return items;
}

// The numbers are places in the enumerations.
ReadOptions make_options(std::pair<int, int> size, int dtype, const StepKeywords& steps,
                         int n_threads, int backend, std::optional<int> device_id, int timeout,
                         bool latest, bool keep_going) {
  const Options options = options_of(steps, n_threads);
  check_options(options, gray_format_at(dtype));
  return {options,      size.first,       size.second,         &gray_format_at(dtype),
          Range::kFull, Backend(backend), device_id,           false,
          latest,       keep_going,       {.seconds = timeout}};
}

void select_frames(ReadOptions& options, double start, double end, bool keyframes, double fps,
                   std::int64_t step, bool reconnects) try {
  options.selection = checked({start, end, keyframes, fps, step});
  options.reconnects = reconnects;
} catch (const std::invalid_argument& error) {
  throw nb::value_error(error.what());
}

void translate(const std::exception_ptr& error, void* failure_type) {
  try {
    std::rethrow_exception(error);
  } catch (const Failure& failure) {
    const auto* unopened = dynamic_cast<const OpenFailure*>(&failure);
    if (unopened != nullptr && unopened->number != 0) {
      const nb::object name = redacted(unopened->name);
      errno = unopened->number;
      PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, name.ptr());
    } else {
      PyErr_SetObject(static_cast<PyObject*>(failure_type), redacted(failure.what()).ptr());
    }
  }
}

}  // namespace
}  // namespace cudagray

NB_MODULE(_frames, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace cudagray;
  nb::set_leak_warnings(false);  // A daemon thread may hold a source at exit.
  PyObject* failure = PyErr_NewException("cudagray._frames.Failure", nullptr, nullptr);
  nb::register_exception_translator(translate, failure);
  module.def("redact", [](const nb::bytes& text) { return redacted({text.c_str(), text.size()}); });
  bind_pixels(module, failure);
  bind_video(module);
  module.def("show_log", show_log);
  module.def("share_machine", [](int processes) { processes_sharing() = std::max(processes, 1); });
  module.def("items_in", items_in);
  module.def("read_first", read_first);
  nb::class_<ReadOptions>(module, "Options").def("select", select_frames);
  module.def("options", make_options, nb::arg("size"), nb::arg("dtype"), nb::arg("steps"),
             nb::arg("n_threads"), nb::arg("backend"), nb::arg("device_id").none(),
             nb::arg("timeout"), nb::arg("latest"), nb::arg("keep_going"));
  nb::class_<QueuedSource>(module, "Source")
      .def(nb::init<const nb::bytes&, const std::optional<std::pair<nb::bytes, nb::bytes>>&,
                    const ReadOptions&, std::size_t>(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def(nb::init<const std::vector<Item>&, bool, ReadOptions, std::size_t>())
      .def("take", &QueuedSource::take)
      .def("has_ended", &QueuedSource::has_ended)
      .def("take_warnings", &QueuedSource::take_warnings)
      .def("stop", &QueuedSource::stop)
      .attr("Failure") = nb::handle(failure);
}
