#include "media/open_medium.hpp"

#include "media/picture/ffmpeg.hpp"
#include "media/picture/picture_medium.hpp"
#include "media/video/probe.hpp"
#include "media/video/video_medium.hpp"

namespace cudagray {
namespace {

using namespace std::string_view_literals;

std::unique_ptr<PictureFile> open_tga(PictureInput& input) {
  return open_with_ffmpeg(input, AV_CODEC_ID_TARGA);
}

std::unique_ptr<PictureFile> open_jpeg_ls(PictureInput& input) {
  return open_with_ffmpeg(input, AV_CODEC_ID_JPEGLS);
}

// Pictures that have a library of their own, or that FFmpeg's probe can miss.
// clang-format off
constexpr struct {
  std::string_view signature;  // A question mark is any byte.
  OpenPictureFile* open;
} kPictures[] = {
    {"\xff\xd8\xff\xf7", open_jpeg_ls},
    {"\xff\xd8\xff", open_jpeg}, {"\x89PNG", open_png}, {"RIFF????WEBP", open_webp},
    {"II*\0"sv, open_tiff}, {"II+\0"sv, open_tiff}, {"MM\0*"sv, open_tiff}, {"MM\0+"sv, open_tiff},
    {"????ftyphei", open_heif}, {"????ftypmif1", open_heif}, {"????ftypavif", open_heif},
    {"P1", open_pnm}, {"P2", open_pnm}, {"P3", open_pnm}, {"P4", open_pnm}, {"P5", open_pnm},
    {"P6", open_pnm}, {"P7\n", open_pnm},
    // TGA has no signature, so these count only if FFmpeg's probe is unsure. They are its kinds,
    // plain and packed: with a palette, RGB, and grey of 8 bits.
    {"?\1\1", open_tga}, {"?\1\11", open_tga}, {"?\0\2\0"sv, open_tga}, {"?\0\12\0"sv, open_tga},
    {"?\0\3?????????????\10"sv, open_tga}, {"?\0\13?????????????\10"sv, open_tga},
};
// clang-format on
constexpr std::size_t kLongestSignature = 17;

bool begins_with(std::string_view head, std::string_view signature) {
  return std::ranges::equal(
      signature, head.substr(0, signature.size()),
      [](char wanted, char given) { return wanted == '?' || wanted == given; });
}

}  // namespace

std::unique_ptr<Medium> open_medium(const Input& input, Reading& reading) {
  if (input.scheme.demuxer != nullptr) {
    return open_video(input, nullptr, demuxer_named(input.scheme.demuxer), reading);
  }
  auto bytes = std::make_unique<ByteStream>(input, reading.watchdog);
  const std::string_view head = bytes->peek(kLongestSignature);
  if (head.empty()) {
    throw Failure("it is empty");
  }
  const auto* row = std::ranges::find_if(
      kPictures, [&](const auto& picture) { return begins_with(head, picture.signature); });
  const bool has_row = row != std::end(kPictures);
  if (auto open = begins_with(head, "????ftypavis") ? opener_of_animated_avif(*bytes) : nullptr) {
    return open_pictures(input, std::move(bytes), {std::move(open), ""}, reading);
  }
  const Probe probe = !has_row || row->open == open_tga ? probe_format(*bytes)
                      : row->open == open_png && is_animated_png(*bytes)
                          ? Probe{&demuxer_named("apng"), true}
                          : Probe{};
  if (has_row && !probe.is_sure) {
    const std::string signature(row->signature.substr(0, row->signature.find('?')));
    return open_pictures(input, std::move(bytes), {row->open, signature}, reading);
  }
  if (probe.format == nullptr) {
    throw Failure("it is damaged or of an unknown format");
  }
  if (probe.format->name == "ico"sv) {
    return open_pictures(input, std::move(bytes), {open_icon, ""}, reading);
  }
  if (const AVCodecID codec = probe.still_codec(); codec != AV_CODEC_ID_NONE) {
    const auto open = [codec](PictureInput& file) { return open_with_ffmpeg(file, codec); };
    const std::string signature(bytes->peek(0).substr(0, 2));
    return open_pictures(input, std::move(bytes), {open, signature}, reading);
  }
  return open_video(input, std::move(bytes), *probe.format, reading);
}

}  // namespace cudagray
