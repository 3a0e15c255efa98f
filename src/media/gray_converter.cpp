#include "media/gray_converter.hpp"

#include "core/choice.hpp"
#include "core/geometry.hpp"
#include "core/limits.hpp"
#include "cpu/rows.hpp"
#include "media/deinterlace_flatten.hpp"

namespace cudagray {

GrayConverter::GrayConverter(Reading& reading)
    : reading_(reading),
      options_(reading.options),
      policy_{.backend = options_.backend,
              .device_id = options_.device_id.value_or(kAnyDevice),
              .threads = {static_cast<unsigned>(options_.n_threads), reading.cores},
              .waits_for_default_stream = false} {
  // From a decoder's pageable frames to the host, the CPU is always the fastest.
  if (options_.device_id || !policy_.is_fastest()) {
    device_ = choose_device(
        policy_, [&] { return open_gpu({options_.device_id.value_or(0)}); },
        [&](const char* reason, bool) { warn_of_fallback(reason); });
  }
  if (options_.device_id) {
    reading.gpu = Gpu::open(device_.context);
  }
}

Frame GrayConverter::convert(const DecodedFrame& decoded) {
  const ImageSpec& in = decoded.spec;
  check_size("a frame", *in.format, in.width, in.height);
  if (shape_.width == 0 || options_.keeps_sizes) {
    choose_size(decoded);
  }
  if (decoded.owner && !options_.device_id && in.shape() == shape_ && in.range == options_.range) {
    const InputPlane gray = decoded.image.planes[0];
    return {{const_cast<std::uint8_t*>(gray.data), gray.stride, gray.shape},
            std::nullopt,
            decoded.timing,
            pixel_aspect_,
            decoded.owner};
  }
  // Turning comes last, when a frame is smallest.
  Frame gray = take_frame(decoded.turn.of(shape_));
  Conversion conversion{
      .in = in,
      .out = {&options_.format(), gray.plane.shape.width, gray.plane.shape.height, options_.range,
              gray.device_id ? Location::kDevice : Location::kHost},
      .method = options_.method,
      .significant_bits = options_.significant_bits,
      .scale_method = options_.scale_method};
  conversion.in.range = resolve_range(options_.input_range, in.range, in.format->model);
  if (!converter_ || conversion.in != made_for_.in || conversion.out != made_for_.out) {
    converter_.reset();
    std::atomic<std::uint64_t> allocations = 0;
    converter_ = make_converter(conversion, device_, policy_, allocations,
                                [&](const char* reason, bool) { warn_of_fallback(reason); });
    made_for_ = conversion;
  }
  converter_->convert(conversion, deinterlace_and_flatten(decoded, conversion.in.range, flattened_),
                      {{gray.plane}}, 1, nullptr);
  if (decoded.turn != Turn{}) {
    const Frame stored = std::exchange(gray, take_frame(shape_));
    if (gray.device_id) {
      reading_.gpu->turn(stored.plane, decoded.turn, gray.plane);
    } else {
      turn_rows(stored.plane, decoded.turn, gray.plane);
    }
  }
  gray.timing = decoded.timing;
  return gray;
}

// With a size asked for, pixels become square.
void GrayConverter::choose_size(const DecodedFrame& first) {
  PlaneShape shape =
      first.turn.of({first.spec.width, first.spec.height, options_.format().pixel_size});
  pixel_aspect_ = first.turn.swaps_sides() ? 1 / first.pixel_aspect : first.pixel_aspect;
  if (options_.width != 0 || options_.height != 0) {
    const AspectRatio ratio{shape.width * std::exchange(pixel_aspect_, 1), double(shape.height)};
    shape.width = options_.width != 0 ? options_.width : ratio.width_for(options_.height);
    shape.height = options_.height != 0 ? options_.height : ratio.height_for(options_.width);
  }
  check_size("the grey", options_.format(), shape.width, shape.height);
  shape_ = shape;
}

// The kernel writes rows fastest that start on multiples of four pixels. A block fits either turn.
Frame GrayConverter::take_frame(PlaneShape shape) {
  Gpu* const gpu = reading_.gpu.get();
  const std::size_t multiple = gpu != nullptr ? 4 : 1;
  const std::size_t stride = round_up(shape.width, multiple) * shape.pixel_size;
  const std::size_t size = stride * round_up(shape.height, multiple);
  FramePool::Block block = pool_.take(size, [&]() -> FramePool::Block {
    return gpu != nullptr ? gpu->allocate(size)
                          : std::make_unique_for_overwrite<std::uint8_t[]>(size);
  });
  return {.plane = {static_cast<std::uint8_t*>(block.get()), std::ptrdiff_t(stride), shape},
          .device_id = options_.device_id,
          .timing = {},
          .pixel_aspect = pixel_aspect_,
          .owner = std::move(block)};
}

void GrayConverter::warn_of_fallback(const char* reason) {
  reading_.diagnostics.warn(text_of("converting on the CPU: ", reason));
}

std::string GrayConverter::backend() const {
  return text_of(backend_in_use(device_, policy_), " (", device_.name, ")");
}

}  // namespace cudagray
