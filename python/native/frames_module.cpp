// cudagray._frames: the command's Reader, with its frames as DLPack arrays.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "media/folder.hpp"
#include "media/list_source.hpp"
#include "media/redact.hpp"
#include "media/video/log.hpp"
#include "native/frame_queue.hpp"
#include "native/gil.hpp"
#include "native/pipeline_source.hpp"

namespace nb = nanobind;

namespace cudagray {
namespace {

// A forked child has none of its parent's threads, and perhaps their locks.
class Maker {
 public:
  [[nodiscard]] bool is_elsewhere() const { return process_ != getpid(); }

  void require_here() const {
    if (is_elsewhere()) {
      throw Failure("it was opened before this process was forked; call frames() in the worker");
    }
  }

 private:
  pid_t process_ = getpid();
};

// A file's name need not be UTF-8.
nb::object decoded(const std::string& text) {
  return nb::steal(PyUnicode_DecodeFSDefault(text.c_str()));
}

nb::object redacted(std::string_view text) { return decoded(redact(text)); }

nb::list redacted(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) {
    list.append(redacted(text));
  }
  return list;
}

// A name, and the file's contents if it is in memory, or None.
using Item = std::pair<nb::bytes, nb::object>;

ListItem item_of(const Item& item) {
  if (item.second.is_none()) {
    return ListItem(item.first.c_str());
  }
  const auto bytes = nb::cast<nb::bytes>(item.second);
  return ListItem(item.first.c_str(), std::make_shared<std::string>(bytes.c_str(), bytes.size()));
}

// The core reports its failures as standard errors, and only our own types are translated.
auto without_gil(const auto& work) try {
  const WithoutGil unlocked;
  return work();
} catch (const Failure&) {
  throw;
} catch (const std::exception& error) {
  throw Failure(error.what());
}

// Owns a frame, for the arrays that view it.
class Pixels {
 public:
  // With a `count`, it is so many frames, one below the other.
  Pixels(Frame frame, GpuFrames* lender, std::size_t count)
      : frame_(std::make_unique<Frame>(std::move(frame))), lender_(lender), count_(count) {}
  Pixels(const Pixels&) = delete;
  ~Pixels() {
    if (maker_.is_elsewhere()) {
      std::ignore = frame_.release();
    } else {
      const WithoutGil unlocked;  // It may wait for the GPU.
      frame_.reset();
    }
  }

  static nb::object of(Frame frame, GpuFrames* lender, std::size_t count = 0) {
    return nb::cast(std::make_unique<Pixels>(std::move(frame), lender, count));
  }

  // Of a frame, or of a batch of them.
  static nb::object upload(const nb::ndarray<nb::c_contig, nb::device::cpu>& gray, int device_id) {
    const auto width = int(gray.shape(gray.ndim() - 1));
    const PlaneShape shape{width, int(gray.size() / width), int(gray.itemsize())};
    const OutputPlane plane{static_cast<std::uint8_t*>(gray.data()),
                            std::ptrdiff_t(shape.row_bytes()), shape};
    GpuFrames* lender = nullptr;
    Frame frame = without_gil([&] {
      const std::shared_ptr<GpuFrames> gpu = GpuFrames::open(device_id);
      lender = gpu.get();
      gpu->close();  // No source will reuse its memory.
      return gpu->copied({plane, std::nullopt, {}, 1, nullptr}, Location::kDevice, nullptr);
    });
    return of(std::move(frame), lender, gray.ndim() == 3 ? gray.shape(0) : 0);
  }

  nb::object view() {
    const OutputPlane& plane = frame_->plane;
    const PlaneShape shape = plane.shape;
    const std::int64_t height = shape.height / std::max(int(count_), 1);
    const std::size_t sides[] = {count_, std::size_t(height), std::size_t(shape.width)};
    const std::int64_t stride = plane.stride / shape.pixel_size;
    const std::int64_t strides[] = {height * stride, stride, 1};
    const int first = count_ == 0 ? 1 : 0;
    return nb::ndarray<nb::array_api>(
               plane.data, 3 - first, sides + first, nb::find(this), strides + first,
               shape.pixel_size == 1 ? nb::dtype<std::uint8_t>() : nb::dtype<std::uint16_t>(),
               frame_->device_id ? nb::device::cuda::value : nb::device::cpu::value,
               frame_->device_id.value_or(0))
        .cast();
  }

  // Of a frame on a GPU.
  [[nodiscard]] nb::object copy(bool to_host, std::uintptr_t stream) const {
    return of(without_gil([&] {
                maker_.require_here();
                return lender_->copied(*frame_, to_host ? Location::kHost : Location::kDevice,
                                       reinterpret_cast<void*>(stream));
              }),
              to_host ? nullptr : lender_, count_);
  }

 private:
  Maker maker_;
  std::unique_ptr<Frame> frame_;
  GpuFrames* lender_;
  std::size_t count_;
};

// The caller must stop it.
class QueuedSource {
 public:
  // `pipeline` holds the files of the library and of the plugin, if `name` is a pipeline.
  QueuedSource(const nb::bytes& name,
               const std::optional<std::pair<nb::bytes, nb::bytes>>& pipeline,
               const ReadOptions& options) {
    const std::string text(name.c_str());
    FrameQueue::OpenReader open;
    if (pipeline) {
      open = [text, files = PipelineFiles{pipeline->first.c_str(), pipeline->second.c_str()}](
                 const ReadOptions& options) { return read_pipeline(files, text, options); };
    } else {
      open = [input = without_gil([&] { return std::make_shared<Input>(Input::open(text)); })](
                 const ReadOptions& options) { return std::make_unique<Reader>(*input, options); };
    }
    queue_ = without_gil([&] { return FrameQueue::start(std::move(open), options); });
  }

  QueuedSource(const std::vector<Item>& items, bool takes_first_frames, ReadOptions options) {
    if (items.empty()) {
      throw nb::value_error("a list needs at least one file");
    }
    FileList list{.items = {}, .takes_first_frames = takes_first_frames};
    std::ranges::transform(items, std::back_inserter(list.items), item_of);
    options.keeps_sizes = true;
    auto open = [list = std::move(list)](const ReadOptions& options) mutable {
      return read_list(std::move(list), options);
    };
    queue_ = without_gil([&] { return FrameQueue::start(std::move(open), options); });
  }

  nb::object take() {
    maker_.require_here();
    const std::optional<FrameQueue::Item> item = without_gil([&] { return queue_->take(); });
    if (!item) {
      return nb::none();
    }
    const Frame& frame = item->frame;
    return nb::make_tuple(Pixels::of(frame, item->lender), frame.plane.shape.height,
                          frame.plane.shape.width, frame.timing.timestamp,
                          frame.path ? decoded(*frame.path) : nb::none());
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
nb::tuple read_first(const Item& given, const ReadOptions& options) {
  const ListItem item = item_of(given);
  auto [frame, warnings] = without_gil([&] {
    const Input input = item.open();
    Reader reader(input, options);
    Frame first = reader.first();
    return std::pair(std::move(first), reader.take_warnings());
  });
  return nb::make_tuple(Pixels::of(std::move(frame), nullptr), redacted(warnings));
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
ReadOptions make_options(std::pair<int, int> size, bool deep, std::array<int, 4> formula,
                         int n_threads, int backend, std::optional<int> device_id, int timeout,
                         bool latest, bool keep_going) {
  const auto [method, scale_method, input_range, significant_bits] = formula;
  return {{Method(method), ScaleMethod(scale_method), InputRange(input_range), significant_bits,
           n_threads},
          size.first,
          size.second,
          deep,
          Range::kFull,
          Backend(backend),
          device_id,
          false,
          latest,
          keep_going,
          {.seconds = timeout}};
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
  nb::class_<Pixels>(module, "Pixels")
      .def("view", &Pixels::view)
      .def("copy", &Pixels::copy)
      .def_static("upload", &Pixels::upload)
      .attr("Failure") = nb::handle(failure);
  module.def("show_log", show_log);
  module.def("items_in", items_in);
  module.def("read_first", read_first);
  const nb::class_<ReadOptions> options(module, "Options");
  module.def("options", make_options, nb::arg("size"), nb::arg("deep"), nb::arg("formula"),
             nb::arg("n_threads"), nb::arg("backend"), nb::arg("device_id").none(),
             nb::arg("timeout"), nb::arg("latest"), nb::arg("keep_going"));
  nb::class_<QueuedSource>(module, "Source")
      .def(nb::init<const nb::bytes&, const std::optional<std::pair<nb::bytes, nb::bytes>>&,
                    const ReadOptions&>(),
           nb::arg(), nb::arg().none(), nb::arg())
      .def(nb::init<const std::vector<Item>&, bool, ReadOptions>())
      .def("take", &QueuedSource::take)
      .def("has_ended", &QueuedSource::has_ended)
      .def("take_warnings", &QueuedSource::take_warnings)
      .def("stop", &QueuedSource::stop)
      .attr("Failure") = nb::handle(failure);
}
