// cudagray.hpp: checked views go to the converter that suits their locations.
#include "core/library.hpp"

#include "core/choice.hpp"
#include "core/cores.hpp"

namespace cudagray {
namespace {

// The caller waits for the frame, so it is worth more threads than one in a pipeline.
constexpr unsigned kMostAutomaticThreads = 8;

ThreadLimit threads_for(const Options& options) {
  return {static_cast<unsigned>(options.n_threads), cores_of_this_thread(), kMostAutomaticThreads};
}

// What the memory leaves open is the calling thread's to settle, as in CUDA's own libraries.
Context settled(const Context& context) {
  if (context.handle != nullptr) {
    return context;
  }
  const Context current = current_context();
  return context.device_id == kAnyDevice || context.device_id == current.device_id ? current
                                                                                   : context;
}

bool is_all_on_device(const Conversion& conversion) {
  return !conversion.in.on_host() && !conversion.out.on_host();
}

bool crosses_pcie(const Conversion& conversion) {
  return conversion.in.location != conversion.out.location;
}

// Before any call that would spoil the capture.
void refuse_capture(const Conversion& conversion, const Context& context, void* stream) {
  if (crosses_pcie(conversion) && is_capturing(context, stream)) {
    throw std::invalid_argument("a stream that is capturing needs both views on the device");
  }
}

// Both views on the device need none. Both on the host stay there, and never start CUDA.
class Resources {
 public:
  Resources(const Conversion& conversion, const Options& options, const Context& holder,
            bool is_kept) {
    if (is_all_on_device(conversion)) {
      return;
    }
    const Policy policy{.backend = Backend::kFastest,
                        .threads = threads_for(options),
                        .waits_for_default_stream = false,
                        .geometry_may_change = is_kept};
    const Device device = crosses_pcie(conversion) ? open_gpu(settled(holder)) : Device{};
    std::atomic<std::uint64_t> allocations = 0;
    context_ = device.context;
    converter_ = make_converter(conversion, device, policy, allocations, nullptr);
  }

  void keep_helpers() {
    if (converter_) {
      converter_->keep_helpers();
    }
  }

  void convert(const Conversion& conversion, const Images& images, void* stream) {
    if (!converter_) {
      queue_conversion(conversion, images.in, images.out.planes[0], settled(images.context),
                       stream);
      return;
    }
    refuse_capture(conversion, common_context(context_, images.context), stream);
    converter_->wait_for(stream);
    converter_->convert(conversion, images.in, images.out, 1, nullptr);
  }

 private:
  Context context_;
  std::unique_ptr<FrameConverter> converter_;
};

}  // namespace

void convert(const InputView& in, const OutputView& out, const Options& options,
             CUstream_st* stream) {
  convert(in, out, options, stream, HostPointers::kProbe);
}

void convert(const InputView& in, const OutputView& out, const Options& options,
             CUstream_st* stream, HostPointers host_pointers) {
  const Conversion conversion = conversion_for(in, out, options);
  const Images images(conversion, in, out, stream, host_pointers);
  if (crosses_pcie(conversion)) {
    refuse_capture(conversion, settled(images.context), stream);
  }
  Resources(conversion, options, images.context, false).convert(conversion, images, stream);
}

void convert(const InputView& in, const Boxes& boxes, const OutputView& out, const Options& options,
             CUstream_st* stream) {
  convert(in, boxes, out, options, stream, HostPointers::kProbe);
}

void convert(const InputView& in, const Boxes& boxes, const OutputView& out, const Options& options,
             CUstream_st* stream, HostPointers host_pointers) {
  const BoxViews views(in, boxes, out, options, stream, host_pointers);
  if (boxes.count == 0) {
    return;
  }
  if (in.location == Location::kHost) {
    convert_boxes(views.job, threads_for(options));
  } else {
    queue_boxes(views.job, settled(views.context), stream);
  }
}

Transform transform(const InputView& in, const OutputView& out, const Options& options) {
  return conversion_for(in, out, options).geometry().transform(options.scale_method);
}

Transform transform(const Rect& box, const OutputView& out, const Options& options) {
  check_box({0, box.x, box.y, box.width, box.height}, 0, 1);
  if (options.crop) {
    throw std::invalid_argument("boxes are crops themselves, so there must be no other");
  }
  Conversion conversion =
      conversion_for({"GRAY16_LE", 1, 1, static_cast<const void*>(nullptr), 0}, out, options);
  // An empty box has no shape to keep.
  conversion.set_geometry(box, conversion.turn,
                          options.add_borders && box.width > 0 && box.height > 0);
  return conversion.geometry().transform(options.scale_method);
}

struct Converter::State {
  Conversion conversion;
  bool adds_borders;
  Resources resources;
};

Converter::Converter(const InputView& in, const OutputView& out, const Options& options) {
  const Conversion conversion = conversion_for(in, out, options);
  const InputView on_device = conversion.in.on_host() ? InputView(out) : in;
  Context holder;
  if (on_device.location == Location::kDevice && on_device.planes[0] != nullptr) {
    holder = allocation_at(on_device.planes[0]).value_or(Allocation{}).context;
  }
  if (is_all_on_device(conversion)) {
    open_gpu(settled(holder));  // So that a GPU which cannot serve fails this, and not a frame.
  }
  state_ = std::make_unique<State>(
      State{conversion, options.add_borders, {conversion, options, holder, true}});
  state_->resources.keep_helpers();
}

Converter::Converter(Converter&& other) noexcept = default;
Converter& Converter::operator=(Converter&& other) noexcept = default;
Converter::~Converter() = default;

void Converter::set_crop(const std::optional<Rect>& crop) {
  Conversion& conversion = state_->conversion;
  if (crop) {
    check_crop(*crop, conversion.in.extent());
  }
  conversion.set_geometry(crop, conversion.turn, state_->adds_borders);
}

void Converter::convert(const InputView& in, const OutputView& out, CUstream_st* stream) {
  const Conversion& conversion = state_->conversion;
  state_->resources.convert(conversion, {conversion, in, out, stream}, stream);
}

}  // namespace cudagray
