// cudagray._frames: the command's Reader, with its frames as DLPack arrays.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>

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
nb::object redacted(std::string_view text) {
  return nb::steal(PyUnicode_DecodeFSDefault(redact(text).c_str()));
}

// The core reports its failures as standard errors, and only our own types are translated.
auto without_gil(auto work) try {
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
  Pixels(Frame frame, GpuFrames* lender)
      : frame_(std::make_unique<Frame>(std::move(frame))), lender_(lender) {}
  Pixels(const Pixels&) = delete;
  ~Pixels() {
    if (maker_.is_elsewhere()) {
      std::ignore = frame_.release();
    } else {
      const WithoutGil unlocked;  // It may wait for the GPU.
      frame_.reset();
    }
  }

  static nb::object of(Frame frame, GpuFrames* lender) {
    return nb::cast(std::make_unique<Pixels>(std::move(frame), lender));
  }

  nb::object view() {
    const OutputPlane& plane = frame_->plane;
    const PlaneShape shape = plane.shape;
    return nb::ndarray<nb::array_api>(
               plane.data, {std::size_t(shape.height), std::size_t(shape.width)}, nb::find(this),
               {plane.stride / shape.pixel_size, 1},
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
              to_host ? nullptr : lender_);
  }

 private:
  Maker maker_;
  std::unique_ptr<Frame> frame_;
  GpuFrames* lender_;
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

  nb::object take() {
    maker_.require_here();
    const std::optional<FrameQueue::Item> item = without_gil([&] { return queue_->take(); });
    if (!item) {
      return nb::none();
    }
    const Frame& frame = item->frame;
    return nb::make_tuple(Pixels::of(frame, item->lender), frame.plane.shape.height,
                          frame.plane.shape.width, frame.timing.timestamp);
  }

  [[nodiscard]] bool has_ended() const { return queue_->has_ended(); }

  nb::list take_warnings() {
    nb::list texts;
    for (const std::string& text :
         maker_.is_elsewhere() ? std::vector<std::string>() : queue_->take_warnings()) {
      texts.append(redacted(text));
    }
    return texts;
  }

  bool stop() {
    const WithoutGil unlocked;
    return maker_.is_elsewhere() || queue_->stop();
  }

 private:
  Maker maker_;
  std::shared_ptr<FrameQueue> queue_;
};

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
      errno = unopened->number;
      PyErr_SetFromErrno(PyExc_OSError);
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
      .attr("Failure") = nb::handle(failure);
  module.def("show_log", show_log);
  const nb::class_<ReadOptions> options(module, "Options");
  module.def("options", make_options, nb::arg("size"), nb::arg("deep"), nb::arg("formula"),
             nb::arg("n_threads"), nb::arg("backend"), nb::arg("device_id").none(),
             nb::arg("timeout"), nb::arg("latest"), nb::arg("keep_going"));
  nb::class_<QueuedSource>(module, "Source")
      .def(nb::init<const nb::bytes&, const std::optional<std::pair<nb::bytes, nb::bytes>>&,
                    const ReadOptions&>(),
           nb::arg(), nb::arg().none(), nb::arg())
      .def("take", &QueuedSource::take)
      .def("has_ended", &QueuedSource::has_ended)
      .def("take_warnings", &QueuedSource::take_warnings)
      .def("stop", &QueuedSource::stop)
      .attr("Failure") = nb::handle(failure);
}
