// An animated AVIF with alpha or a turn. FFmpeg decodes it, and libheif tells what FFmpeg does not.
#include "media/picture/heif.hpp"
#include "media/picture/picture_file.hpp"
#include "media/video/playback.hpp"
#include "media/video/probe.hpp"

#if LIBHEIF_HAVE_VERSION(1, 17, 0)
#include <libheif/heif_properties.h>
#endif

namespace cudagray {
namespace {

constexpr std::size_t kMostOfAnAnimation = 16 << 20;  // Its description comes first.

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
  const HeifContext context = make_heif_context();
  heif_image_handle* found = nullptr;
  if (heif_context_read_from_memory_without_copy(context.get(), head.data(), head.size(), nullptr)
              .code != heif_error_Ok ||
      heif_context_get_primary_image_handle(context.get(), &found).code != heif_error_Ok) {
    return nullptr;
  }
  const HeifHandle still(found);
  const Look look{turn_of(context.get(), found), heif_image_handle_has_alpha_channel(found) != 0,
                  heif_image_handle_is_premultiplied_alpha(found) != 0};
  if (!look.has_alpha && look.turn == Turn{}) {
    return nullptr;
  }
  return [look](PictureInput& input) { return std::make_unique<Animation>(input, look); };
}

}  // namespace cudagray
