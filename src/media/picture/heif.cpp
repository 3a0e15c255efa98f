// HEIC and still AVIF, by libheif, which also turns them and puts grids together. Of an animated
// AVIF, it tells what FFmpeg does not.
#include <libheif/heif.h>
#if LIBHEIF_HAVE_VERSION(1, 17, 0)
#include <libheif/heif_properties.h>
#endif

#include <cstring>
#include <numeric>

#include "media/owner.hpp"
#include "media/picture/picture_file.hpp"
#include "media/video/playback.hpp"
#include "media/video/probe.hpp"

namespace cudagray {
namespace {

constexpr std::size_t kLongestBrands = 48;
constexpr std::size_t kMostOfAnAnimation = 16 << 20;  // Its description comes first.

using HeifContext = Owner<heif_context, heif_context_free>;
using Handle = Owner<heif_image_handle, heif_image_handle_release>;

HeifContext make_context() {
  [[maybe_unused]] static const heif_error started = heif_init(nullptr);
  return HeifContext(heif_context_alloc());
}

void require(const heif_error& error) {
  if (error.code == heif_error_Unsupported_feature ||
      error.code == heif_error_Memory_allocation_error) {
    throw Failure(error.message);
  }
  if (error.code != heif_error_Ok) {
    throw Damage(error.message);
  }
}

bool is_gray(const InputPlane& rgb, int depth) {
  const int size = depth > 8 ? 2 : 1;
  for (int y = 0; y < rgb.shape.height; ++y) {
    for (std::size_t at = 0; at < rgb.shape.row_bytes(); at += rgb.shape.pixel_size) {
      if (std::memcmp(rgb.row(y) + at, rgb.row(y) + at + size, 2UL * size) != 0) {
        return false;
      }
    }
  }
  return true;
}

// None if it has no description. As in a video, the flag of grey counts only beside a matrix.
template <typename Object>
std::optional<Range> range_of(const Object* object,
                              heif_error (*get)(const Object*, heif_color_profile_nclx**)) {
  heif_color_profile_nclx* found = nullptr;
  get(object, &found);
  const Owner<heif_color_profile_nclx, heif_nclx_color_profile_free> nclx(found);
  if (!nclx) {
    return std::nullopt;
  }
  const bool is_described = nclx->matrix_coefficients != heif_matrix_coefficients_unspecified &&
                            nclx->matrix_coefficients != heif_matrix_coefficients_RGB_GBR;
  return is_described && nclx->full_range_flag == 0 ? Range::kLimited : Range::kFull;
}

class Heif final : public PictureFile {
 public:
  explicit Heif(PictureInput& input) {
    const std::string_view bytes = input.bytes.whole();
    is_avif_ = bytes.substr(0, kLongestBrands).find("avif") != bytes.npos;
    require(heif_context_read_from_memory_without_copy(context_.get(), bytes.data(), bytes.size(),
                                                       nullptr));
    heif_context_set_max_decoding_threads(context_.get(), int(input.reading.threads()));
    images_.resize(heif_context_get_number_of_top_level_images(context_.get()));
    heif_context_get_list_of_top_level_image_IDs(context_.get(), images_.data(),
                                                 int(images_.size()));
    heif_item_id primary = 0;
    require(heif_context_get_primary_image_ID(context_.get(), &primary));
    std::erase(images_, primary);
    // A grid's tiles are listed too unless their writer hid them, and only their size shows it.
    const std::size_t whole = area_of(primary);
    const std::size_t part = images_.empty() ? 0 : area_of(images_.front());
    if (part < whole && part * images_.size() >= whole) {
      std::erase_if(images_, [&](heif_item_id image) { return area_of(image) == part; });
    }
    images_.insert(images_.begin(), primary);
  }

  std::optional<DecodedFrame> next() override {
    const Handle handle = handle_of(images_[done_++]);
    const bool is_deep = heif_image_handle_get_luma_bits_per_pixel(handle.get()) > 8;
    const bool has_alpha = heif_image_handle_has_alpha_channel(handle.get()) != 0;
    check_claim(interleaved(4, is_deep ? 16 : 8), heif_image_handle_get_width(handle.get()),
                heif_image_handle_get_height(handle.get()));
    heif_image* image = nullptr;
    require(heif_decode_image(handle.get(), &image, heif_colorspace_RGB,
                              is_deep     ? heif_chroma_interleaved_RRGGBBAA_LE
                              : has_alpha ? heif_chroma_interleaved_RGBA
                                          : heif_chroma_interleaved_RGB,
                              nullptr));
    image_.reset(image);
    constexpr heif_channel kAll = heif_channel_interleaved;
    const PixelFormat& format = interleaved(
        is_deep || has_alpha ? 4 : 3,
        is_deep ? std::clamp(heif_image_get_bits_per_pixel_range(image, kAll), 9, 16) : 8);
    int stride = 0;
    const std::uint8_t* pixels = heif_image_get_plane_readonly(image, kAll, &stride);
    const PlaneShape shape{heif_image_get_width(image, kAll), heif_image_get_height(image, kAll),
                           format.pixel_size};
    DecodedFrame frame = view_of(format, {pixels, stride, shape}, has_alpha);
    if (range_of(handle.get(), heif_image_handle_get_nclx_color_profile) != Range::kFull &&
        is_gray(frame.image.planes[0], format.depth)) {
      take_limited_mono(*handle, frame);
    }
    frame.is_premultiplied = heif_image_handle_is_premultiplied_alpha(handle.get()) != 0;
    frame.codec = is_avif_ ? "av1" : "hevc";
    return frame;
  }

  std::vector<std::int64_t> list_pages() override {
    std::vector<std::int64_t> numbers(images_.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  void go_to(std::int64_t bookmark) override { done_ = bookmark; }

  [[nodiscard]] bool has_next() const override { return done_ < images_.size(); }

 private:
  [[nodiscard]] Handle handle_of(heif_item_id image) const {
    heif_image_handle* handle = nullptr;
    require(heif_context_get_image_handle(context_.get(), image, &handle));
    return Handle(handle);
  }

  // libheif's RGB keeps the range of mono, and in 1.15 only decoding tells that from grey colours.
  void take_limited_mono(const heif_image_handle& handle, DecodedFrame& frame) {
    heif_image* image = nullptr;
    heif_decode_image(&handle, &image, heif_colorspace_undefined, heif_chroma_undefined, nullptr);
    mono_.reset(image);
    if (image == nullptr || heif_image_get_chroma_format(image) != heif_chroma_monochrome ||
        range_of(image, heif_image_get_nclx_color_profile) != Range::kLimited) {
      return;
    }
    int stride = 0;
    const std::uint8_t* luma = heif_image_get_plane_readonly(image, heif_channel_Y, &stride);
    frame.spec.format = &interleaved(1, frame.spec.format->depth);
    frame.spec.range = Range::kLimited;
    frame.image = {{InputPlane{luma, stride, frame.spec.shape()}}};
  }

  [[nodiscard]] std::size_t area_of(heif_item_id image) const {
    const Handle handle = handle_of(image);
    return 1UL * heif_image_handle_get_width(&*handle) * heif_image_handle_get_height(&*handle);
  }

  HeifContext context_ = make_context();
  std::vector<heif_item_id> images_;
  bool is_avif_ = false;
  std::size_t done_ = 0;
  Owner<heif_image, heif_image_release> image_;
  Owner<heif_image, heif_image_release> mono_;
};

// What an animation's still, which is its first frame, says of them all.
struct Look {
  Turn turn;
  bool has_alpha;
  bool is_premultiplied;
};

#if LIBHEIF_HAVE_VERSION(1, 17, 0)
Turn turn_of(heif_context* context, const heif_image_handle* still) {
  const heif_item_id id = heif_image_handle_get_item_id(still);
  std::vector<heif_property_id> steps(
      heif_item_get_transformation_properties(context, id, nullptr, 0));
  heif_item_get_transformation_properties(context, id, steps.data(), int(steps.size()));
  Turn turn;
  for (const heif_property_id step : steps) {
    const heif_item_property_type type = heif_item_get_property_type(context, id, step);
    if (type == heif_item_property_type_transform_rotation) {
      const int degrees = heif_item_get_property_transform_rotation_ccw(context, id, step);
      turn = turn.followed_by(Turn{degrees / 90}.inverse());
    } else if (type == heif_item_property_type_transform_mirror) {
      const bool is_vertical = heif_item_get_property_transform_mirror(context, id, step) ==
                               heif_transform_mirror_direction_vertical;
      turn = turn.followed_by({is_vertical ? 2 : 0, true});
    }
  }
  return turn;
}
#else
Turn turn_of(heif_context* /*context*/, const heif_image_handle* still) {
  const int width = heif_image_handle_get_width(still);
  const int height = heif_image_handle_get_height(still);
  if (width != height && width == heif_image_handle_get_ispe_height(still) &&
      height == heif_image_handle_get_ispe_width(still)) {
    throw Failure("it is a turned animation, which needs libheif 1.17 or later");
  }
  return {};
}
#endif

// FFmpeg gives the alpha as a video of its own, in the track behind that of the colours.
class Animation final : public PictureFile {
 public:
  Animation(PictureInput& input, Look look)
      : reading_(input.reading),
        look_(look),
        file_(Input::of(std::make_shared<const std::string>(input.bytes.whole()))) {
    const Demuxer& demuxer = colors_->demuxer();
    if (const int next = demuxer.track().index + 1;
        look.has_alpha && next < demuxer.track_count()) {
      alpha_ = play(next);
    }
  }

  std::optional<DecodedFrame> next() override {
    std::optional<DecodedFrame> frame = colors_->next();
    const std::optional<DecodedFrame> alpha = frame && alpha_ ? alpha_->next() : std::nullopt;
    has_ended_ = !frame;
    if (diagnostics_.damage_within(frame ? ++frames_ : INT64_MAX) || (frame && alpha_ && !alpha)) {
      throw Damage("FFmpeg cannot decode it");
    }
    if (!frame) {
      return std::nullopt;
    }
    if (alpha) {
      if (alpha->spec.shape().extent() != frame->spec.shape().extent() ||
          alpha->depth != frame->depth) {
        throw Failure("its alpha has another size or depth than its colours");
      }
      frame->alpha = alpha->image.planes[0];
      frame->is_premultiplied = look_.is_premultiplied;
    }
    frame->turn = look_.turn != Turn{} ? look_.turn : frame->turn;
    return frame;
  }

  [[nodiscard]] bool has_next() const override { return !has_ended_; }
  std::vector<std::int64_t> list_pages() override { return {}; }

 private:
  std::unique_ptr<Playback> play(std::optional<int> track) {
    auto demuxer = std::make_unique<Demuxer>(
        file_, std::make_unique<ByteStream>(file_, reading_.watchdog), demuxer_named("mov"),
        Demuxer::Packets::kParsed, reading_.watchdog, diagnostics_, track);
    const ParallelDecoder::Use use{.delay = Decoder::Delay::kShort, .is_checked = true};
    return std::make_unique<Playback>(std::move(demuxer), use, reading_, diagnostics_);
  }

  Reading& reading_;
  Look look_;
  Input file_;
  Diagnostics diagnostics_;
  std::unique_ptr<Playback> colors_ = play(std::nullopt);
  std::unique_ptr<Playback> alpha_;
  std::int64_t frames_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::function<OpenPictureFile> opener_of_animated_avif(ByteStream& bytes) {
  const std::string_view head = bytes.peek(kMostOfAnAnimation);
  const HeifContext context = make_context();
  heif_image_handle* found = nullptr;
  if (heif_context_read_from_memory_without_copy(context.get(), head.data(), head.size(), nullptr)
              .code != heif_error_Ok ||
      heif_context_get_primary_image_handle(context.get(), &found).code != heif_error_Ok) {
    return nullptr;
  }
  const Handle still(found);
  const Look look{turn_of(context.get(), found), heif_image_handle_has_alpha_channel(found) != 0,
                  heif_image_handle_is_premultiplied_alpha(found) != 0};
  if (!look.has_alpha && look.turn == Turn{}) {
    return nullptr;
  }
  return [look](PictureInput& input) { return std::make_unique<Animation>(input, look); };
}

std::unique_ptr<PictureFile> open_heif(PictureInput& input) {
  return std::make_unique<Heif>(input);
}

}  // namespace cudagray
