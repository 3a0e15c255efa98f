#include "media/gray_converter.hpp"

#include "core/choice.hpp"
#include "core/geometry.hpp"
#include "core/limits.hpp"
#include "cpu/rows.hpp"
#include "media/deinterlace_flatten.hpp"

namespace cudagray {
namespace {

constexpr std::size_t kLargestSpareBlock = 64 << 20;
constexpr std::size_t kMostBytesToGather = 64 << 20;
constexpr std::size_t kMostRowsInABlock = INT32_MAX;

double upright_aspect_of(const DecodedFrame& frame) {
  return frame.turn.swaps_sides() ? 1 / frame.pixel_aspect : frame.pixel_aspect;
}

}  // namespace

// With a size asked for, pixels become square.
PlaneShape gray_shape_of(const DecodedFrame& first, const ReadOptions& options) {
  PlaneShape shape =
      first.turn.of({first.spec.width, first.spec.height, options.format().pixel_size});
  if (options.width != 0 || options.height != 0) {
    const AspectRatio ratio{shape.width * upright_aspect_of(first), double(shape.height)};
    shape.width = options.width != 0 ? options.width : ratio.width_for(options.height);
    shape.height = options.height != 0 ? options.height : ratio.height_for(options.width);
  }
  check_size("the grey", options.format(), shape.width, shape.height);
  return shape;
}

GrayConverter::GrayConverter(Reading& reading)
    : reading_(reading),
      options_(reading.options),
      policy_{.backend = options_.backend,
              .device_id = options_.device_id.value_or(kAnyDevice),
              .threads = {static_cast<unsigned>(options_.n_threads), reading.cores},
              .waits_for_default_stream = false},
      device_(reading.device) {
  // From a decoder's pageable frames to the host, the CPU is always the fastest.
  if (!device_.is_gpu() && (options_.device_id || !policy_.is_fastest())) {
    device_ = choose_device(
        policy_, [&] { return open_gpu({options_.device_id.value_or(0)}); },
        [&](const char* reason, bool) { warn_of_fallback(reason); });
  }
  if (options_.device_id) {
    reading.gpu = Gpu::open(device_.context);
  }
}

Frame GrayConverter::convert(const DecodedFrame& decoded,
                             const std::optional<DecodedFrame>& first) {
  choose_size(decoded, first);
  const ImageSpec& in = decoded.spec;
  if (decoded.is_finished || (decoded.owner && !options_.device_id && in.shape() == shape_ &&
                              in.range == options_.range)) {
    const InputPlane gray = decoded.image.planes[0];
    return frame_of(decoded, {const_cast<std::uint8_t*>(gray.data), gray.stride, gray.shape},
                    decoded.owner);
  }
  Frame gray = take_frame(shape_);
  write(decoded, gray.plane);
  return frame_of(decoded, gray.plane, std::move(gray.owner));
}

Frame GrayConverter::take_block(const DecodedFrame& decoded,
                                const std::optional<DecodedFrame>& first, std::size_t count) {
  choose_size(decoded, first);
  if (count > kMostRowsInABlock / shape_.height) {
    throw Failure(count, " frames of ", shape_.height, " rows are more than one array may hold");
  }
  const std::size_t size = count * shape_.bytes();
  FramePool::Block block = size > kLargestSpareBlock
                               ? allocate(size)
                               : blocks_.take(size, [&] { return allocate(size); });
  const OutputPlane plane{static_cast<std::uint8_t*>(block.get()),
                          std::ptrdiff_t(shape_.row_bytes()), shape_};
  return frame_of(decoded, plane, std::move(block));
}

void GrayConverter::convert(const DecodedFrame& decoded, OutputPlane out) {
  choose_size(decoded, std::nullopt);
  if (shape_ != out.shape) {
    throw Failure(decoded.path.value_or("a frame"), " is ", shape_.width, "x", shape_.height,
                  " and the first is ", out.shape.width, "x", out.shape.height,
                  ": frames in one array need one size, so give both of its sides");
  }
  if (!decoded.is_finished) {
    write(decoded, out);
  } else if (!options_.device_id) {
    copy_rows(decoded.image.planes[0], out);
  } else {
    gather_.in[gather_.count] = decoded.image.planes[0].data;
    gather_.out[gather_.count++] = out.data;
    gather_.rows = out.shape.height;
    gather_.row_bytes = out.shape.row_bytes();
    gather_.in_stride = decoded.image.planes[0].stride;
    gathered_.push_back(decoded.owner);
    if (gather_.count == Gather::kMostFrames ||
        gather_.count * out.shape.bytes() >= kMostBytesToGather) {
      finish_block();
    }
  }
}

void GrayConverter::finish_block() {
  if (gather_.count > 0) {
    reading_.gpu->gather(gather_);
  }
  gather_.count = 0;
  gathered_.clear();
}

DecodedFrame GrayConverter::finished(const DecodedFrame& decoded, const DecodedFrame& first,
                                     Frame gray) {
  choose_size(decoded, first);
  convert(decoded, gray.plane);
  return {.spec = {&options_.format(), shape_.width, shape_.height, options_.range},
          .image = {{gray.plane}},
          .pixel_aspect = pixel_aspect_,
          .owner = std::move(gray.owner),
          .is_finished = true};
}

void GrayConverter::choose_size(const DecodedFrame& decoded,
                                const std::optional<DecodedFrame>& first) {
  check_size("a frame", *decoded.spec.format, decoded.spec.width, decoded.spec.height);
  if (decoded.is_finished) {
    shape_ = decoded.spec.shape();
    pixel_aspect_ = decoded.pixel_aspect;
  } else if (shape_.width == 0 || options_.keeps_sizes) {
    const DecodedFrame& model = first && !options_.keeps_sizes ? *first : decoded;
    shape_ = gray_shape_of(model, options_);
    pixel_aspect_ = options_.width != 0 || options_.height != 0 ? 1 : upright_aspect_of(model);
  }
}

void GrayConverter::write(const DecodedFrame& decoded, OutputPlane out) {
  // Turning comes last, when a frame is smallest.
  const Frame stored = decoded.turn != Turn{} ? take_frame(decoded.turn.of(shape_)) : Frame{};
  const OutputPlane gray = stored.owner ? stored.plane : out;
  const ImageSpec& in = decoded.spec;
  Conversion conversion{
      .in = in,
      .out = {&options_.format(), gray.shape.width, gray.shape.height, options_.range,
              options_.device_id ? Location::kDevice : Location::kHost},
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
                      {{gray}}, 1, nullptr);
  if (stored.owner && options_.device_id) {
    reading_.gpu->turn(gray, decoded.turn, out);
  } else if (stored.owner) {
    turn_rows(gray, decoded.turn, out);
  }
}

// The kernel writes rows fastest that start on multiples of four pixels. A block fits either turn.
Frame GrayConverter::take_frame(PlaneShape shape) {
  const std::size_t multiple = reading_.gpu ? 4 : 1;
  const std::size_t stride = round_up(shape.width, multiple) * shape.pixel_size;
  const std::size_t size = stride * round_up(shape.height, multiple);
  FramePool::Block block = pool_.take(size, [&] { return allocate(size); });
  const OutputPlane plane{static_cast<std::uint8_t*>(block.get()), std::ptrdiff_t(stride), shape};
  return frame_of({}, plane, std::move(block));
}

FramePool::Block GrayConverter::allocate(std::size_t size) const {
  if (reading_.gpu) {
    return reading_.gpu->allocate(size);
  }
  return std::make_unique_for_overwrite<std::uint8_t[]>(size);
}

Frame GrayConverter::frame_of(const DecodedFrame& decoded, OutputPlane plane,
                              FramePool::Block owner) const {
  return {plane,        options_.device_id, decoded.timing, pixel_aspect_, std::move(owner),
          decoded.path, decoded.index};
}

void GrayConverter::warn_of_fallback(const char* reason) {
  options_.warn(text_of("converting on the CPU: ", reason));
}

std::string GrayConverter::backend() const {
  return reading_.nvdec_name ? text_of("fastest (", *reading_.nvdec_name, ")")
                             : text_of(backend_in_use(device_, policy_), " (", device_.name, ")");
}

}  // namespace cudagray
