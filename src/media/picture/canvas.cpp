#include "media/picture/canvas.hpp"

#include <lcms2.h>
#include <libexif/exif-data.h>

#include "core/limits.hpp"
#include "media/owner.hpp"

namespace cudagray {

const PixelFormat& interleaved(int samples, int depth) {
  static constexpr auto kByDepth = [] {
    std::array<std::array<PixelFormat, 2>, 17> formats{};
    for (int bits = 8; bits <= 16; ++bits) {
      formats[bits] = {table::gray("grey", bits), table::rgb("RGBA", 4, {0, 1, 2}, bits)};
    }
    return formats;
  }();
  return samples == 3 ? format_named("RGB") : kByDepth[depth][samples / 4];
}

void check_claim(const PixelFormat& format, std::int64_t width, std::int64_t height) {
  if (is_too_large(format, width, height)) {
    throw Failure("its header claims ", width, "x", height,
                  " pixels, but a picture may have at most ", kLongestSide,
                  " a side, and 2 GiB when decoded");
  }
}

DecodedFrame view_of(const PixelFormat& format, InputPlane pixels, bool has_alpha) {
  DecodedFrame frame{.spec = {&format, pixels.shape.width, pixels.shape.height},
                     .image = {{pixels}}};
  if (has_alpha) {
    frame.alpha = {pixels.data + format.pixel_size * 3 / 4, pixels.stride, pixels.shape};
  }
  return frame;
}

std::span<std::uint8_t> Canvas::take(std::size_t size) {
  if (size_ < size) {
    *this = {};
    memory_ = std::make_unique_for_overwrite<std::uint8_t[]>(size);
    size_ = size;
  }
  return {memory_.get(), size};
}

OutputPlane Canvas::take(const PixelFormat& format, std::int64_t width, std::int64_t height) {
  check_claim(format, width, height);
  const PlaneShape shape{int(width), int(height), format.pixel_size};
  return {take(shape.bytes()).data(), std::ptrdiff_t(shape.row_bytes()), shape};
}

// Without a profile, viewers take inks as the opposites of light.
template <typename Sample>
static void invert_inks(std::span<Sample> samples, unsigned most, bool is_inverted) {
  const unsigned flip = is_inverted ? 0 : most;
  for (std::size_t at = 0; at < samples.size(); ++at) {
    samples[at] = ((samples[at] ^ flip) * (samples[at | 3] ^ flip) + most / 2) / most;
  }
}

// Returns false if there is no such profile, or it is not of that type's colours.
static bool to_srgb(OutputPlane pixels, cmsHPROFILE profile, cmsUInt32Number type) {
  const Owner<void, cmsCloseProfile> from(profile);
  const Owner<void, cmsCloseProfile> to(from ? cmsCreate_sRGBProfile() : nullptr);
  const Owner<void, cmsDeleteTransform> transform(
      to ? cmsCreateTransform(profile, type, to.get(),
                              T_BYTES(type) == 2 ? TYPE_RGBA_16 : TYPE_RGBA_8,
                              INTENT_RELATIVE_COLORIMETRIC, 0)
         : nullptr);
  if (transform) {
    cmsDoTransform(transform.get(), pixels.data, pixels.data,
                   pixels.shape.width * pixels.shape.height);
  }
  return transform != nullptr;
}

void inks_to_rgb(OutputPlane pixels, int depth, bool is_inverted, std::string_view icc_profile) {
  if (depth % 8 == 0 &&
      to_srgb(pixels, cmsOpenProfileFromMem(icc_profile.data(), icc_profile.size()),
              (depth > 8 ? TYPE_CMYK_16 : TYPE_CMYK_8) | FLAVOR_SH(is_inverted))) {
    return;
  }
  const std::size_t count = 4UL * pixels.shape.width * pixels.shape.height;
  const unsigned most = (1U << depth) - 1;
  depth > 8 ? invert_inks(std::span(reinterpret_cast<std::uint16_t*>(pixels.data), count), most,
                          is_inverted)
            : invert_inks(std::span(pixels.data, count), most, is_inverted);
}

void lab_to_rgb(OutputPlane pixels, int depth) {
  if (!to_srgb(pixels, cmsCreateLab4Profile(nullptr),
               (depth > 8 ? TYPE_Lab_16 : TYPE_Lab_8) | EXTRA_SH(1))) {
    throw std::bad_alloc();
  }
}

Turn turn_by_orientation(int number) {
  constexpr Turn kTurns[] = {{0}, {0, true}, {2}, {2, true}, {1, true}, {1}, {3, true}, {3}};
  return number >= 1 && number <= 8 ? kTurns[number - 1] : Turn{};
}

Turn turn_by_exif(std::string_view exif) {
  constexpr std::string_view kHeader("Exif\0\0", 6);  // JPEG has it, and PNG and WebP may not.
  const std::string bytes = text_of(exif.starts_with(kHeader) ? "" : kHeader, exif);
  const Owner<ExifData, exif_data_unref> data(
      exif_data_new_from_data(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()));
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  return entry != nullptr && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2
             ? turn_by_orientation(exif_get_short(entry->data, exif_data_get_byte_order(&*data)))
             : Turn{};
}

}  // namespace cudagray
