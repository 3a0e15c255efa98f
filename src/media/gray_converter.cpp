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

Turn whole_turn_of(const DecodedFrame& frame, const ReadOptions& options) {
  return frame.turn.followed_by(turn_of(options));
}

// The crop is of the upright picture, and this is where that lies in the frame as it is stored.
Rect stored_crop_of(const DecodedFrame& frame, const ReadOptions& options) try {
  const Extent upright = frame.turn.of(frame.spec.extent());
  const Rect crop = options.crop.value_or(all_of(upright));
  check_crop(crop, upright);
  return frame.turn.inverse().of(crop, upright);
} catch (const std::invalid_argument& error) {
  throw Failure(error.what());
}

// With a size asked for, pixels become square.
double gray_aspect_of(const DecodedFrame& first, const ReadOptions& options) {
  return options.width != 0 || options.height != 0     ? 1
         : whole_turn_of(first, options).swaps_sides() ? 1 / first.pixel_aspect
                                                       : first.pixel_aspect;
}

// For grey that has only to be copied, whatever its samples are.
ImageSpec as_words(ImageSpec spec) {
  spec.width *= spec.format->pixel_size / kGray16.pixel_size;
  spec.format = &kGray16;
  return spec;
}

}  // namespace

PlaneShape gray_shape_of(const DecodedFrame& first, const ReadOptions& options) {
  const auto [width, height] =
      size_for({options.width, options.height}, extent_of(stored_crop_of(first, options)),
               whole_turn_of(first, options), first.pixel_aspect);
  check_size("the grey", options.format(), width, height);
  return {width, height, options.format().pixel_size};
}

GrayConverter::GrayConverter(Reading& reading)
    : reading_(reading),
      options_(reading.options),
      policy_{.backend = options_.backend,
              .device_id = options_.device_id.value_or(kAnyDevice),
              .threads = {static_cast<unsigned>(options_.n_threads), reading.cores},
              .waits_for_default_stream = false,
              .geometry_may_change = true},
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
                    decoded.owner, decoded.transform);
  }
  const std::ptrdiff_t stride = stride_for(shape_, reading_.gpu != nullptr);
  const std::size_t size = stride * shape_.height;
  FramePool::Block block = pool_.take(size, [&] { return allocate(size); });
  const OutputPlane plane{static_cast<std::uint8_t*>(block.get()), stride, shape_};
  return frame_of(decoded, plane, std::move(block), write(decoded, plane));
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
  return frame_of(decoded, plane, std::move(block), kIdentity);
}

Transform GrayConverter::convert(const DecodedFrame& decoded, OutputPlane out) {
  choose_size(decoded, std::nullopt);
  if (shape_ != out.shape) {
    throw Failure(decoded.path.value_or("a frame"), " is ", shape_.width, "x", shape_.height,
                  " and the first is ", out.shape.width, "x", out.shape.height,
                  ": frames in one array need one size, so give both of its sides");
  }
  if (!decoded.is_finished) {
    return write(decoded, out);
  }
  if (!options_.device_id) {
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
  return decoded.transform;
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
  const Transform transform = convert(decoded, gray.plane);
  return {.spec = {&options_.format(), shape_.width, shape_.height, options_.range},
          .image = {{gray.plane}},
          .pixel_aspect = pixel_aspect_,
          .owner = std::move(gray.owner),
          .is_finished = true,
          .transform = transform};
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
    pixel_aspect_ = gray_aspect_of(model, options_);
  }
}

Transform GrayConverter::write(const DecodedFrame& decoded, OutputPlane out) {
  const ImageSpec& in = decoded.spec;
  const ImageSpec gray{&options_.format(), out.shape.width, out.shape.height, options_.range,
                       options_.device_id ? Location::kDevice : Location::kHost};
  if (in.format->is_float) {  // A list's worker has made it, at a size that it keeps.
    const Conversion copy{as_words(in), as_words(gray)};
    const InputPlane& floats = decoded.image.planes[0];
    run(copy, {{{floats.data, floats.stride, copy.in.shape()}}},
        {out.data, out.stride, copy.out.shape()});
    return decoded.transform;
  }
  Conversion conversion = Conversion::of(in, gray, options_);
  conversion.in.range = resolve_range(options_.input_range, in.range, in.format->model);
  const Geometry geometry =
      Geometry::of(stored_crop_of(decoded, options_), whole_turn_of(decoded, options_),
                   gray.extent(), options_.add_borders, decoded.pixel_aspect, pixel_aspect_);
  conversion.set_geometry(geometry);
  run(conversion, deinterlace_and_flatten(decoded, conversion.in.range, flattened_), out);
  const Geometry upright{all_of(decoded.turn.of(in.extent())), decoded.turn.inverse(),
                         all_of(in.extent())};
  return chained(chained(geometry.transform(options_.scale_method), upright.transform()),
                 decoded.transform);
}

void GrayConverter::run(const Conversion& conversion, const InputImage& in, OutputPlane out) {
  if (!converter_ || conversion.in != made_for_.in || conversion.out != made_for_.out) {
    converter_.reset();
    std::atomic<std::uint64_t> allocations = 0;
    converter_ = make_converter(conversion, device_, policy_, allocations,
                                [&](const char* reason, bool) { warn_of_fallback(reason); });
    made_for_ = conversion;
  }
  converter_->convert(conversion, in, {{out}}, 1, nullptr);
}

FramePool::Block GrayConverter::allocate(std::size_t size) const {
  if (reading_.gpu) {
    return reading_.gpu->allocate(size);
  }
  return std::make_unique_for_overwrite<std::uint8_t[]>(size);
}

Frame GrayConverter::frame_of(const DecodedFrame& decoded, OutputPlane plane,
                              FramePool::Block owner, const Transform& transform) const {
  return {plane,         options_.device_id,         decoded.timing,
          pixel_aspect_, std::move(owner),           decoded.path,
          decoded.index, options_.format().is_float, transform};
}

void GrayConverter::warn_of_fallback(const char* reason) {
  options_.warn(text_of("converting on the CPU: ", reason));
}

std::string GrayConverter::backend() const {
  return reading_.nvdec_name ? text_of("fastest (", *reading_.nvdec_name, ")")
                             : text_of(backend_in_use(device_, policy_), " (", device_.name, ")");
}

}  // namespace cudagray
