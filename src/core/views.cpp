#include "core/views.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <functional>

#include "core/formats.hpp"
#include "core/limits.hpp"

namespace cudagray {
namespace {

constexpr const char* kInput = "the input";
constexpr const char* kOutput = "the output";
constexpr const char* kModelNames[] = {"RGB", "YUV", "mono", "Bayer"};

[[noreturn]] void refuse(const auto&... parts) { throw std::invalid_argument(text_of(parts...)); }

void check_range(const char* name, auto value, auto least, auto most) {
  if (value < least || value > most) {
    refuse(name, " must be from ", static_cast<int>(least), " to ", static_cast<int>(most),
           ", not ", static_cast<int>(value));
  }
}

ImageSpec spec_of(const char* name, const InputView& view, const PixelFormat& format) {
  // OpenCV gives a Mat of three dimensions -1 of each.
  if (view.width <= 0 && view.height <= 0) {
    refuse(name, " has no rows and no columns; a Mat must be allocated, with two dimensions");
  }
  check_size(name, format, view.width, view.height);
  check_range("a location", view.location, Location::kHost, Location::kDevice);
  return {&format, static_cast<int>(view.width), static_cast<int>(view.height), Range::kFull,
          view.location};
}

std::string describe(const char* format, std::int64_t width, std::int64_t height,
                     Location location) {
  return text_of(width, "x", height, " ", format, " on the ",
                 location == Location::kHost ? "host" : "device");
}

OutputImage image_of(const char* name, const InputView& view, const ImageSpec& spec) {
  if (std::string_view(view.format) != spec.format->name || view.width != spec.width ||
      view.height != spec.height || view.location != spec.location) {
    refuse(name, " must be ", describe(spec.format->name, spec.width, spec.height, spec.location),
           ", as the converter was built for that, not ",
           describe(view.format, view.width, view.height, view.location));
  }
  if (view.samples &&
      view.samples != (spec.format->is_float ? Samples::kFloat : Samples::kUnsigned)) {
    refuse(
        name, " needs samples of type ",
        spec.format->is_float ? "CV_32F or CV_16F" : "CV_8U or CV_16U, not signed ones or floats");
  }
  if (view.pixel_size != 0 && std::cmp_not_equal(view.pixel_size, spec.format->pixel_size)) {
    refuse(name, " needs ", spec.format->pixel_size, "-byte pixels for ", view.format, ", not ",
           view.pixel_size, "-byte ones");
  }
  OutputImage image{{}, spec.format->planes};
  const auto row_bytes = static_cast<std::ptrdiff_t>(spec.shape().row_bytes());
  for (int plane = 0; plane < image.count; ++plane) {
    if (view.planes[plane] == nullptr) {
      refuse(name, " needs a pointer to ", image.count > 1 ? "each of its 3 planes" : "its top row",
             ", not null");
    }
    // One row has no stride to speak of.
    const std::ptrdiff_t stride = spec.height > 1 ? view.strides[plane] : row_bytes;
    image.planes[plane] = {static_cast<std::uint8_t*>(const_cast<void*>(view.planes[plane])),
                           stride, spec.shape()};
    if (!has_room_for_rows(image.planes[plane])) {
      const int sign = stride < 0 ? -1 : 1;
      refuse(name, " needs a stride of ", sign * row_bytes, " to ", sign * kLongestStride,
             " bytes for rows of ", spec.width, " ", view.format, " pixels, not ", stride);
    }
    if (spec.format->is_float && !image.planes[plane].is_aligned(spec.format->pixel_size)) {
      refuse(name, " needs a pointer and a stride that are multiples of ", spec.format->pixel_size,
             " bytes for ", view.format);
    }
  }
  return image;
}

// Exact, so that two parts of one picture may lie side by side.
bool share_a_byte(InputPlane one, InputPlane other) {
  one = one.in_memory_order();
  other = other.in_memory_order();
  const auto offset = static_cast<std::ptrdiff_t>(reinterpret_cast<std::uintptr_t>(other.data) -
                                                  reinterpret_cast<std::uintptr_t>(one.data));
  const auto one_row = static_cast<std::ptrdiff_t>(one.shape.row_bytes());
  const auto other_row = static_cast<std::ptrdiff_t>(other.shape.row_bytes());
  if (offset >= one.stride * one.shape.height || offset <= -other.stride * other.shape.height) {
    return false;
  }
  for (int y = 0; y < other.shape.height; ++y) {
    const std::ptrdiff_t first = offset + y * other.stride;
    const std::ptrdiff_t last = first + other_row - 1;
    const auto last_row_begun = std::min<std::ptrdiff_t>(last / one.stride, one.shape.height - 1);
    if (last >= 0 && last_row_begun * one.stride + one_row > first) {
      return true;
    }
  }
  return false;
}

// To ask CUDA would start it. This has the kernel compare the word, and wake and move no waiter.
bool host_can_read(const void* byte) {
  const std::uintptr_t word = reinterpret_cast<std::uintptr_t>(byte) & ~3UL;
  return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, word, 0) != -1 ||
         errno != EFAULT;
}

// Returns the context that holds the image, if any does.
Context check_location(const char* name, const InputImage& image, Location location, void* stream) {
  Context found;
  for (InputPlane plane : image) {
    plane = plane.in_memory_order();
    const void* first = plane.data;
    if (location == Location::kHost) {
      if (!host_can_read(first)) {
        refuse(name, " must be memory of the host, which cannot read ", first,
               "; a device pointer needs Location::kDevice, and a negative stride the top row");
      }
      continue;
    }
    const void* last = plane.row(plane.shape.height - 1) + plane.shape.row_bytes() - 1;
    const std::optional<Allocation> block = allocation_at(first);
    // Mapped blocks may adjoin. What a graph allocates has no memory until the graph runs.
    const bool is_reachable =
        block ? std::less()(last, block->end) || allocation_at(last)
              : !host_can_read(first) && is_capturing(current_context(), stream);
    if (!is_reachable) {
      refuse(name, " must be memory of the device from ", first, " to ", last,
             block ? ", but its allocation ends sooner"
                   : ", but CUDA does not know it; a host pointer needs Location::kHost");
    }
    found = block ? common_context(found, block->context) : found;
  }
  return found;
}

}  // namespace

void check_options(const Options& options, const PixelFormat& gray) {
  check_range("method", options.method, Method::kBt601, Method::kVideoconvert);
  check_range("scale_method", options.scale_method, ScaleMethod::kArea, ScaleMethod::kBilinear);
  check_range("input_range", options.input_range, InputRange::kAuto, InputRange::kLimited);
  check_range("n_threads", options.n_threads, 0, kMostThreads);
  check_range("border_value", options.border_value, 0, 255);
  if (options.significant_bits != 0) {
    check_range("significant_bits", options.significant_bits, 8, 16);
  }
  if (options.crop) {
    check_crop(*options.crop);
  }
  if (options.rotate % 90 != 0) {
    refuse("rotate must be a multiple of 90 degrees, not ", options.rotate);
  }
  const auto is_moderate = [](float value) {
    return std::abs(value) >= 1e-15F && std::abs(value) <= 1e15F;
  };
  if (!is_moderate(options.std)) {
    refuse("std must not be 0, and needs a size from 1e-15 to 1e15, not ", options.std);
  }
  if (options.mean != 0 && !is_moderate(options.mean)) {
    refuse("mean must be 0, or have a size from 1e-15 to 1e15, not ", options.mean);
  }
  if (!gray.is_float && (options.mean != 0 || options.std != 1)) {
    refuse("mean and std need a result of float32 or float16, not one of ", gray.depth,
           "-bit whole numbers");
  }
}

const PixelFormat& gray_format_named(std::string_view name) {
  const auto* found = std::ranges::find(kGrayFormats, name, &PixelFormat::name);
  if (found == std::end(kGrayFormats)) {
    refuse("the output's format must be GRAY8, GRAY16_LE, GRAY_F32LE or GRAY_F16LE, not '", name,
           "'");
  }
  return **found;
}

Conversion conversion_for(const InputView& in, const OutputView& out, const Options& options) {
  const PixelFormat& from = format_named(in.format);
  const PixelFormat& gray = gray_format_named(out.format);
  check_options(options, gray);
  Conversion conversion =
      Conversion::of(spec_of(kInput, in, from), spec_of(kOutput, out, gray), options);
  conversion.in.range = resolve_range(options.input_range, std::nullopt, from.model);
  if (options.crop) {
    check_crop(*options.crop, conversion.in.extent());
  }
  conversion.set_geometry(options.crop, turn_of(options), options.add_borders);
  if (options.significant_bits != 0 && !conversion.takes_significant_bits()) {
    refuse("significant_bits is for 16-bit mono and Bayer, not for ", from.depth, "-bit ",
           kModelNames[static_cast<int>(from.model)]);
  }
  return conversion;
}

Images::Images(const Conversion& conversion, const InputView& from, const OutputView& to,
               void* stream, HostPointers host_pointers)
    : in(image_of(kInput, from, conversion.in)), out(image_of(kOutput, to, conversion.out)) {
  if (std::ranges::any_of(in, [&](InputPlane one) { return share_a_byte(one, out.planes[0]); })) {
    refuse("the output must not overlap the input");
  }
  if (host_pointers == HostPointers::kTrust && conversion.in.on_host() &&
      conversion.out.on_host()) {
    return;
  }
  context = check_location(kInput, in, from.location, stream);
  context = common_context(context, check_location(kOutput, out, to.location, stream));
}

void check_box(const Box& box, std::int64_t number, std::int64_t images) {
  if (box.image < 0 || box.image >= images) {
    refuse("box ", number, " must name an image from 0 to ", images - 1, ", not ", box.image);
  }
  if (!box.is_valid(images)) {
    refuse("box ", number, " needs an x and a y within 2^30 of 0, sides from 0 to ", kLongestSide,
           " and at most 2^31 pixels, but is ", box.width, "x", box.height, " at x=", box.x,
           ", y=", box.y);
  }
}

BoxViews::BoxViews(const InputView& in, const Boxes& given, const OutputView& out,
                   const Options& options, void* stream, HostPointers host_pointers)
    : job{conversion_for(in, out, options), options.add_borders, given, {}, {}} {
  Conversion& conversion = job.conversion;
  Boxes& boxes = job.boxes;
  if (options.crop) {
    refuse("boxes are crops themselves, so there must be no other");
  }
  if (in.location != out.location ||
      (in.location == Location::kHost && boxes.location != Location::kHost)) {
    refuse("boxes need both views on the device, or both on the host and the boxes there too");
  }
  if (boxes.count < 0 || boxes.count > INT32_MAX || boxes.images < 0 || boxes.images > INT32_MAX ||
      (boxes.columns != 5 && (boxes.columns != 4 || boxes.images != 1))) {
    refuse(
        "boxes need a count from 0 to 2^31 - 1, and 4 columns for one image or 5 for any number, "
        "not ",
        boxes.count, " boxes of ", boxes.columns, " columns for ", boxes.images, " images");
  }
  if (boxes.count == 0) {
    return;
  }
  const Images first(conversion, in, out, stream, host_pointers);
  job.in = first.in;
  job.out = first.out.planes[0];
  context = first.context;
  const auto or_else = [](std::ptrdiff_t& stride, std::ptrdiff_t usual) {
    stride = stride != 0 ? stride : usual;
  };
  or_else(boxes.stride, boxes.columns);
  or_else(boxes.image_stride, job.in.planes[0].stride * conversion.in.height * job.in.count);
  or_else(boxes.result_stride, job.out.stride * conversion.out.height);
  if (std::cmp_less(std::abs(boxes.result_stride), job.out.shape.row_bytes()) ||
      (conversion.out.format->is_float && boxes.result_stride % job.out.shape.pixel_size != 0)) {
    refuse("the results need a stride that holds whole pixels and at least a row, not ",
           boxes.result_stride);
  }
  if (boxes.images == 0) {
    refuse("boxes need an image");
  }

  // The last of each kind must be there too.
  const auto moved = [](InputImage image, std::ptrdiff_t bytes) {
    std::ranges::for_each(image.planes,
                          [&](InputPlane& plane) { plane.data += plane.data ? bytes : 0; });
    return image;
  };
  const auto* numbers = static_cast<const std::uint8_t*>(boxes.numbers);
  const InputImage first_box{{{numbers, 0, {boxes.columns, 1, boxes.number_size}}}};
  if (numbers == nullptr || !first_box.planes[0].is_aligned(boxes.number_size)) {
    refuse("boxes need an aligned pointer to their numbers");
  }
  const std::tuple<const char*, InputImage, Location> ends[] = {
      {kInput, moved(job.in, (boxes.images - 1) * boxes.image_stride), in.location},
      {kOutput, moved(first.out, (boxes.count - 1) * boxes.result_stride), out.location},
      {"the boxes", first_box, boxes.location},
      {"the boxes", moved(first_box, (boxes.count - 1) * boxes.stride * boxes.number_size),
       boxes.location}};
  for (const auto& [name, image, location] : ends) {
    if (location != Location::kHost || host_pointers == HostPointers::kProbe) {
      context = common_context(context, check_location(name, image, location, stream));
    }
  }
  for (std::int64_t index = 0; boxes.location == Location::kHost && index < boxes.count; ++index) {
    check_box(box_at(boxes, index), index, boxes.images);
  }
}

Context common_context(const Context& first, const Context& second) {
  const Context common{first.device_id != kAnyDevice ? first.device_id : second.device_id,
                       first.handle != nullptr ? first.handle : second.handle};
  if (second.device_id != kAnyDevice && second.device_id != common.device_id) {
    refuse("a conversion must keep to one GPU, but this one is on CUDA devices ", first.device_id,
           " and ", second.device_id);
  }
  if (second.handle != nullptr && second.handle != common.handle) {
    refuse("a conversion must keep to one CUDA context, but this one is in ", first.handle, " and ",
           second.handle);
  }
  return common;
}

}  // namespace cudagray
