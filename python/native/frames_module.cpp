// cudagray._frames: the command's Reader, with its frames as DLPack arrays.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>

#include "media/redact.hpp"
#include "native/frame_queue.hpp"
#include "native/gil.hpp"
#include "reader/errors.hpp"

namespace nb = nanobind;

namespace cudagray {
namespace {

// A forked child has none of the threads of GStreamer, GLib and libvips, and perhaps their locks.
std::atomic<pid_t> started_in = 0;

bool is_forked() { return started_in != 0 && started_in != getpid(); }

void refuse_if_forked() {
  if (is_forked()) {
    throw Failure(
        "this process was forked from one that had called frames(), and GStreamer does not survive "
        "that; start workers with the 'spawn' or 'forkserver' method");
  }
}

// The package's own, unless the application has loaded one already.
void start_gstreamer(const std::string& plugin) {
  refuse_if_forked();
  started_in = getpid();
  static std::mutex loading;  // The type is there before the elements are.
  const std::lock_guard lock(loading);
  g_autoptr(GError) error = nullptr;
  if (!gst_init_check(nullptr, nullptr, &error)) {
    throw Failure("GStreamer does not start: ", error->message);
  }
  if (g_type_from_name("GstCudaGrayFilter") == 0 &&
      !Ref<GstPlugin>(gst_plugin_load_file(plugin.c_str(), &error))) {
    throw Failure("cannot load the plugin: ", error->message);
  }
}

// A file's name need not be UTF-8.
nb::object redacted(std::string_view text) {
  return nb::steal(PyUnicode_DecodeFSDefault(redact(text).c_str()));
}

// The core reports CUDA's failures as plain errors, and only our own types are translated.
auto without_gil(auto work) try {
  const WithoutGil unlocked;
  return work();
} catch (const Failure&) {
  throw;
} catch (const std::runtime_error& error) {
  throw Failure(error.what());
}

// Owns a frame, for the arrays that view it.
class Pixels {
 public:
  explicit Pixels(Frame frame) : frame_(std::make_unique<Frame>(std::move(frame))) {}
  Pixels(const Pixels&) = delete;
  ~Pixels() {
    if (is_forked()) {
      std::ignore = frame_.release();
    } else {
      const WithoutGil unlocked;  // It may wait for the GPU.
      frame_.reset();
    }
  }

  static nb::object of(Frame frame) { return nb::cast(std::make_unique<Pixels>(std::move(frame))); }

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
      refuse_if_forked();
      return frame_->lender->copied(*frame_, to_host ? Location::kHost : Location::kDevice,
                                    reinterpret_cast<void*>(stream));
    }));
  }

 private:
  std::unique_ptr<Frame> frame_;
};

// The caller must stop it.
class Source {
 public:
  Source(const nb::bytes& plugin, const nb::bytes& name, bool is_pipeline, int width, int height,
         bool deep, bool on_device, Properties properties, int timeout, bool latest) {
    const std::string plugin_path(plugin.c_str());
    const std::string text(name.c_str());
    queue_ = without_gil([&] {
      start_gstreamer(plugin_path);
      return FrameQueue::start(
          is_pipeline ? Input{Input::Kind::kPipeline, Descriptor(), text} : Input::open(text),
          {.width = width,
           .height = height,
           .format = deep ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY8,
           .properties = std::move(properties),
           .on_device = on_device,
           .timeout = {.seconds = timeout}},
          latest);
    });
  }

  nb::object take() {
    refuse_if_forked();
    const std::optional<Frame> frame = without_gil([&] { return queue_->take(); });
    if (!frame) {
      return nb::none();
    }
    return nb::make_tuple(Pixels::of(*frame), frame->plane.shape.height, frame->plane.shape.width,
                          frame->timestamp ? nb::cast(*frame->timestamp) : nb::none());
  }

  [[nodiscard]] bool has_ended() const { return queue_->has_ended(); }

  [[nodiscard]] nb::list warnings() const {
    nb::list texts;
    for (const std::string& text : queue_->warnings()) {
      texts.append(redacted(text));
    }
    return texts;
  }

  bool stop() {
    const WithoutGil unlocked;
    return is_forked() || queue_->stop();
  }

 private:
  std::shared_ptr<FrameQueue> queue_;
};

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
  module.attr("HAS_CUDA_MEMORY") = HAVE_CUDA_MEMORY;
  module.def("redact", [](const nb::bytes& text) { return redacted({text.c_str(), text.size()}); });
  nb::class_<Pixels>(module, "Pixels")
      .def("view", &Pixels::view)
      .def("copy", &Pixels::copy)
      .attr("Failure") = nb::handle(failure);
  nb::class_<Source>(module, "Source")
      .def(nb::init<const nb::bytes&, const nb::bytes&, bool, int, int, bool, bool, Properties, int,
                    bool>())
      .def("take", &Source::take)
      .def("has_ended", &Source::has_ended)
      .def("warnings", &Source::warnings)
      .def("stop", &Source::stop)
      .attr("Failure") = nb::handle(failure);
}
