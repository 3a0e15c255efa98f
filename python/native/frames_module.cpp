// cudagray._frames: the command's Reader, with its frames as DLPack arrays.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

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
nb::object decoded(const std::string& text) {
  return nb::steal(PyUnicode_DecodeFSDefault(text.c_str()));
}

nb::object as_array(const Frame& frame) {
  const nb::capsule owner(new std::shared_ptr<void>(frame.owner), [](void* held) noexcept {
    if (!is_forked()) {
      const WithoutGil unlocked;  // It may wait for the GPU.
      delete static_cast<std::shared_ptr<void>*>(held);
    }
  });
  const PlaneShape shape = frame.plane.shape;
  return nb::ndarray<nb::array_api>(
             frame.plane.data, {std::size_t(shape.height), std::size_t(shape.width)}, owner,
             {frame.plane.stride / shape.pixel_size, 1},
             shape.pixel_size == 1 ? nb::dtype<std::uint8_t>() : nb::dtype<std::uint16_t>(),
             frame.device_id ? nb::device::cuda::value : nb::device::cpu::value,
             frame.device_id.value_or(0))
      .cast();
}

// The caller must stop it.
class Source {
 public:
  Source(const nb::bytes& plugin, const nb::bytes& name, bool is_pipeline, int width, int height,
         bool deep, bool on_device, Properties properties, int timeout, bool latest) {
    const std::string plugin_path(plugin.c_str());
    const std::string text(name.c_str());
    const WithoutGil unlocked;
    start_gstreamer(plugin_path);
    queue_ = FrameQueue::start(
        is_pipeline ? Input{Input::Kind::kPipeline, Descriptor(), text} : Input::open(text),
        {.width = width,
         .height = height,
         .format = deep ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY8,
         .properties = std::move(properties),
         .on_device = on_device,
         .patience = {.seconds = timeout}},
        latest);
  }

  nb::object take() {
    refuse_if_forked();
    const std::optional<Frame> frame = [&] {
      const WithoutGil unlocked;
      return queue_->take();
    }();
    if (!frame) {
      return nb::none();
    }
    return nb::make_tuple(as_array(*frame), frame->plane.shape.height, frame->plane.shape.width,
                          frame->timestamp ? nb::cast(*frame->timestamp) : nb::none());
  }

  [[nodiscard]] bool has_ended() const { return queue_->has_ended(); }

  [[nodiscard]] nb::list warnings() const {
    nb::list texts;
    for (const std::string& text : queue_->warnings()) {
      texts.append(decoded(text));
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
  } catch (const std::runtime_error& failure) {
    const auto* unopened = dynamic_cast<const OpenFailure*>(&failure);
    if (unopened != nullptr && unopened->number != 0) {
      errno = unopened->number;
      PyErr_SetFromErrno(PyExc_OSError);
    } else {
      PyErr_SetObject(static_cast<PyObject*>(failure_type), decoded(failure.what()).ptr());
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
  nb::class_<Source>(module, "Source")
      .def(nb::init<const nb::bytes&, const nb::bytes&, bool, int, int, bool, bool, Properties, int,
                    bool>())
      .def("take", &Source::take)
      .def("has_ended", &Source::has_ended)
      .def("warnings", &Source::warnings)
      .def("stop", &Source::stop)
      .attr("Failure") = nb::handle(failure);
}
