#include "element/session.hpp"

#include "buffer/layout.hpp"
#include "buffer/mapped_frame.hpp"
#include "buffer/passthrough.hpp"
#include "core/choice.hpp"
#include "core/cores.hpp"
#include "interop/interop.hpp"
#include "util/debug.hpp"
#include "util/format_error.hpp"
#include "util/pad.hpp"

namespace cudagray {

static std::string describe(const ImageSpec& spec) {
  return text_of(spec.format->name, spec.on_host() ? " in system memory" : " in CUDAMemory");
}

void warn_of_fallback(GstBaseTransform* element, const char* reason) {
  GST_ELEMENT_WARNING(element, RESOURCE, NOT_FOUND, ("Converting on the CPU: %s", reason),
                      ("Set backend=cpu to choose the CPU, or backend=cuda to forbid it."));
}

Session::Session(GstBaseTransform* element, const FrameFormat& in, const FrameFormat& out,
                 const Hardware& hardware, std::atomic<std::uint64_t>& device_allocations,
                 std::unique_ptr<Session> previous)
    : element_(element), in_(in), out_(out), hardware_(hardware) {
  const Conversion conversion{in, out};
  const Device& device = hardware.device;
  const bool same_input = previous && previous->in_ == in;
  const bool same_formats = same_input && previous->out_ == out;
  warned_of_layout_ = same_input && previous->warned_of_layout_;
  if (previous && previous->hardware_.device.context == device.context &&
      conversion.needs_the_memory_of({previous->in_, previous->out_})) {
    converter_ = std::move(previous->converter_);
  } else {
    previous.reset();  // First, so that the device need not hold both sizes.
    Policy policy = hardware.policy;
    policy.threads.cores = usable_cores();  // Here, as it is the streaming thread's that count.
    converter_ =
        make_converter(conversion, device, policy, device_allocations,
                       [&](const char* reason, bool) { warn_of_fallback(element, reason); });
  }
  if (!same_formats) {
    const std::string number =
        device.is_gpu() ? text_of(" (device ", device.context.device_id, ")") : "";
    const std::string resized =
        is_scaled(in, out) ? text_of(", at ", out.info.width, "x", out.info.height) : "";
    GST_INFO_OBJECT(element, "backend %s on %s%s: %dx%d, %s to %s%s",
                    backend_in_use(device, hardware.policy), device.name.c_str(), number.c_str(),
                    in.info.width, in.info.height, describe(in).c_str(), describe(out).c_str(),
                    resized.c_str());
  }
}

bool Session::has_lost_its_pool() const {
  GstBufferPool* pool = downstream_.pool.get();
  return pool_was_activated_ && GST_BUFFER_POOL_IS_FLUSHING(pool) &&
         !gst_buffer_pool_is_active(pool);
}

Acquired Session::take_output_frame(PoolWait& wait) {
  GstBufferPool* pool = downstream_.pool.get();
  // Not at negotiation, which ends with the base class deactivating what may be this same pool.
  pool_was_activated_ = pool_was_activated_ || gst_buffer_pool_set_active(pool, TRUE);
  const bool ours = is_host_pool(pool) || !out_.on_host();
  Acquired acquired =
      pool_was_activated_ ? wait.wait_for_frame(pool, ours, element_->srcpad) : Acquired{};
  // The pool was lost while we waited. This frame does without, and the next one renegotiates.
  if (acquired.flow == GST_FLOW_FLUSHING && !is_flushing(element_->srcpad)) {
    acquired = {};
    if (out_.on_host()) {
      const gsize size = out_.info.size;
      acquired = {GST_FLOW_OK, Ref<GstBuffer>(gst_buffer_new_wrapped(g_malloc0(size), size))};
    }
  }
  // Pools give no reason for a failure, and the base class would say nothing on the bus.
  if (acquired.flow == GST_FLOW_ERROR) {
    throw std::runtime_error(pool_failure(out_));
  }
  return acquired;
}

Conversion Session::conversion_for(const Settings& settings) const {
  const auto bits = static_cast<int>(settings.significant_bits);
  if (bits > 0 && bits < 8) {  // A property's range cannot have a gap.
    throw std::runtime_error(text_of("significant-bits is ", bits, ", but must be 0, or 8 to 16"));
  }
  Conversion conversion{in_, out_, settings.method, bits, {}, settings.scale_method};
  conversion.in.range = resolve_range(settings.input_range, in_.range, in_.format->model);
  conversion.border_value = static_cast<int>(settings.border_value);
  return conversion;
}

// Fields may have one size where their frames do not.
bool Session::moves_pixels(const Settings& settings) const {
  const Rect all{0, 0, in_.info.width, in_.info.height};
  return in_.extent() != out_.extent() || settings.crop_count > 0 || settings.turn() != Turn{} ||
         settings.geometry(all, in_.info, out_.info).to !=
             Rect{0, 0, out_.info.width, out_.info.height};
}

// A picture that stays where it is leaves such a crop to downstream.
std::optional<Crop> Session::crop_to_scale(GstBuffer* in, const Settings& settings) const {
  return moves_pixels(settings) ? smaller_crop(in, in_) : std::nullopt;
}

Move Session::move_of(GstBuffer* in, const Settings& settings) const {
  std::optional<Crop> crop = applied_crop(in, in_);
  crop = crop ? crop : crop_to_scale(in, settings);
  const Rect picture = crop ? crop->rect() : Rect{0, 0, in_.info.width, in_.info.height};
  return {settings.geometry(picture, in_.info, out_.info), crop || settings.crop_count > 0,
          in_.info, out_.info};
}

// Properties count the lines of a frame, as the caps do, and a buffer may hold every other one.
Geometry Session::in_rows(Geometry lines) const {
  if (in_.info.interlace_mode != GST_VIDEO_INTERLACE_MODE_ALTERNATE) {
    return lines;
  }
  if (lines.from.y % 2 != 0 || lines.turn.quarters != 0) {
    throw FormatError(
        "alternate fields need a crop that starts on an even line, and a video-direction of "
        "identity or horiz; put deinterlace in front");
  }
  for (Rect* rect : {&lines.from, &lines.to}) {
    *rect = {rect->x, rect->y / 2, rect->width, (rect->height + 1) / 2};
  }
  return lines;
}

bool Session::may_pass() const {
  return in_.format == out_.format && in_.format->model == ColorModel::kGray &&
         in_.location == out_.location && !is_scaled(in_, out_) && !merges_fields(in_, out_) &&
         !downstream_.needs_its_own_memory;
}

guint Session::input_frames_held() const { return may_pass() ? downstream_.frames_held : 0; }

Ref<GstBuffer> Session::pass_through(GstBuffer* in, const Settings& settings) {
  if (!conversion_for(settings).changes_nothing() || !may_pass() || moves_pixels(settings)) {
    return nullptr;
  }
  Ref<GstBuffer> out = as_it_lies(in, in_, downstream_.takes_video_meta);
  if (out && !in_.on_host()) {  // Like any other frame, it is complete when it is pushed.
    const MappedFrame uploaded(in, in_, GST_MAP_READ, nullptr);
    wait_for_pending_work(in, *converter_);
    if (hardware_.policy.waits_for_default_stream) {
      converter_->wait_for(nullptr);
    }
  }
  return out;
}

Route Session::convert(GstBuffer* in, GstBuffer* out, const Settings& settings, FrameTimes* times) {
  Operand operand{conversion_for(settings), {}};
  std::string warning;
  const MappedFrame from(in, in_, GST_MAP_READ, warned_of_layout_ ? nullptr : &warning);
  if (!warning.empty()) {
    warned_of_layout_ = true;
    GST_ELEMENT_WARNING(element_, STREAM, FORMAT, ("Doubtful frame layout: %s", warning.c_str()),
                        ("This is said once for these caps."));
  }
  operand.conversion.origin = from.origin();
  operand.in = from.image();
  Extent picture{in_.info.width, in_.info.height};
  if (const std::optional<Crop> crop = crop_to_scale(in, settings)) {
    operand.narrow_to(in_buffer_rows(*crop, in_));
    picture = extent_of(crop->rect());
  }
  operand.conversion.set_geometry(in_rows(settings.geometry(all_of(picture), in_.info, out_.info)));
  const MappedFrame to(out, out_, GST_MAP_WRITE, nullptr);
  if (!in_.on_host()) {
    wait_for_pending_work(in, *converter_);
  }
  if (!out_.on_host()) {
    wait_for_pending_work(out, *converter_);
  }
  // Downstream may have written to our pool's padding during the buffer's last round.
  return converter_->convert(operand.conversion, operand.in, to.image(),
                             is_host_pool(out->pool) ? 4 : 1, times);
}

}  // namespace cudagray
