#include "media/picture/picture.hpp"

#include <mutex>
#include <shared_mutex>

#include "core/limits.hpp"

namespace cudagray {
namespace {

using Pixels = VipsRef<VipsImage>;

constexpr double kStillsPerSecond = 25;

// libvips has one error text for all threads. Whoever holds this alone has that to itself.
std::shared_mutex error_text;

// Replaces the image with the result of one of libvips' operations.
template <typename Operation, typename... Arguments>
void apply(Pixels& image, Operation operation, Arguments... arguments) {
  VipsImage* result = nullptr;
  if (operation(image.get(), &result, arguments..., nullptr) != 0) {
    throw_vips_error();
  }
  image.reset(result);
}

bool has(const Pixels& image, const char* field) {
  return vips_image_get_typeof(image.get(), field) != 0;
}

VipsRef<VipsSource> source_of(std::string_view bytes) {
  start_vips();
  return VipsRef<VipsSource>(vips_source_new_from_memory(bytes.data(), bytes.size()));
}

// Reads the header alone, or returns none.
Pixels try_open(VipsSource* source, const std::string& options = "") {
  return Pixels(vips_image_new_from_source(source, options.c_str(), "access",
                                           VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_ERROR,
                                           nullptr));
}

Pixels open(VipsSource* source, const std::string& options = "") {
  Pixels image = try_open(source, options);
  if (!image) {
    throw_vips_error();
  }
  return image;
}

// Bands beyond these and an alpha are a microscope's further channels, or a mask.
int color_bands(const Pixels& image) {
  const bool is_gray =
      image->Type == VIPS_INTERPRETATION_B_W || image->Type == VIPS_INTERPRETATION_GREY16;
  return is_gray || image->Bands < 3 ? 1 : 3;
}

bool has_alpha(const Pixels& image) {
  return color_bands(image) == 1 ? image->Bands == 2 : image->Bands > 3;
}

// The core has no grey with alpha, and no packed 16-bit RGB without it.
const PixelFormat& format_for(const Pixels& image) {
  const bool deep = image->BandFmt != VIPS_FORMAT_UCHAR;
  if (color_bands(image) == 1 && !has_alpha(image)) {
    return deep ? kGray16 : kGray8;
  }
  return format_named(deep ? "RGBA64_LE" : has_alpha(image) ? "RGBA" : "RGB");
}

void check_limits(const Pixels& image) {
  const std::size_t size = std::size_t(image->Xsize) * image->Ysize * format_for(image).pixel_size;
  if (std::max(image->Xsize, image->Ysize) > kLongestSide || size > kMostFrameBytes) {
    throw Failure("its header claims ", image->Xsize, "x", image->Ysize,
                  " pixels, but a picture may have at most ", kLongestSide,
                  " a side, and 2 GiB when decoded");
  }
}

void join_band(Pixels& image, Pixels band) {
  VipsImage* joined = nullptr;
  if (vips_bandjoin2(image.get(), band.get(), &joined, nullptr) != 0) {
    throw_vips_error();
  }
  image.reset(joined);
}

Pixels bands_of(const Pixels& image, int first, int count) {
  Pixels bands(VIPS_IMAGE(g_object_ref(image.get())));
  apply(bands, vips_extract_band, first, "n", count);
  return bands;
}

// Without a profile, viewers take inks as the opposites of light. libvips would assume a press.
void cmyk_to_rgb(Pixels& image) {
  const VipsBandFormat format = image->BandFmt;
  const double most = vips_image_get_format_max(format);
  Pixels colors = bands_of(image, 0, 3);
  Pixels black = bands_of(image, 3, 1);
  apply(colors, vips_invert);
  apply(black, vips_invert);
  VipsImage* product = nullptr;
  if (vips_multiply(colors.get(), black.get(), &product, nullptr) != 0) {
    throw_vips_error();
  }
  colors.reset(product);
  apply(colors, vips_linear1, 1 / most, 0.5);
  apply(colors, vips_cast, format);
  if (image->Bands > 4) {
    join_band(colors, bands_of(image, 4, 1));
  }
  apply(colors, vips_copy, "interpretation",
        format == VIPS_FORMAT_UCHAR ? VIPS_INTERPRETATION_sRGB : VIPS_INTERPRETATION_RGB16);
  image = std::move(colors);
}

// To grey or RGB, perhaps with alpha, whose samples span 8 or 16 bits.
void normalize(Pixels& image) {
  if (image->Type == VIPS_INTERPRETATION_CMYK && has(image, VIPS_META_ICC_NAME)) {
    apply(image, vips_icc_transform, "srgb", "embedded", TRUE);
  } else if (image->Type == VIPS_INTERPRETATION_CMYK) {
    cmyk_to_rgb(image);
  } else if (image->Coding != VIPS_CODING_NONE || image->Type == VIPS_INTERPRETATION_LABS ||
             image->Type == VIPS_INTERPRETATION_LAB) {
    apply(image, vips_colourspace, VIPS_INTERPRETATION_sRGB);
  }
  const VipsBandFormat format = image->BandFmt;
  if (format != VIPS_FORMAT_UCHAR && format != VIPS_FORMAT_USHORT) {
    throw Failure("its samples are of type ", vips_enum_nick(VIPS_TYPE_BAND_FORMAT, format),
                  ", which has no agreed black and white");
  }
  const double most = vips_image_get_format_max(format);
  if (double white = 0; has(image, "ppm-max-value") &&
                        vips_image_get_double(image.get(), "ppm-max-value", &white) == 0 &&
                        white > 0 && white != most) {
    apply(image, vips_linear1, most / white, 0.5);
    apply(image, vips_cast, format);
  }
}

// To the bands of `format`.
void arrange_bands(Pixels& image, const PixelFormat& format) {
  const int bands = format.pixel_size * 8 / format.depth;
  if (image->Bands > bands) {
    image = bands_of(image, 0, bands);
  } else if (image->Bands == 2) {
    Pixels gray = bands_of(image, 0, 1);
    join_band(gray, bands_of(image, 0, 1));
    join_band(gray, std::move(image));
    image = std::move(gray);
  } else if (image->Bands < bands) {
    apply(image, vips_bandjoin_const1, 65535.0);
  }
}

// By EXIF's number, from 1.
constexpr Turn kTurnByExif[] = {{0}, {0, true}, {2}, {2, true}, {1, true}, {1}, {3, true}, {3}};

// libvips takes a thumbnail, or a pyramid's or JPEG 2000's lower resolution, for a page.
bool is_reduced_copy(const Pixels& page, std::pair<long, long> first) {
  const auto [width, height] = first;
  return page->Xsize <= (width + 1) / 2 && page->Ysize <= (height + 1) / 2 &&
         std::abs(page->Xsize * height - page->Ysize * width) <= std::max(width, height);
}

// Browsers show a frame of 10 ms or less for 100.
double delay_of(const Pixels& animation, int frame) {
  int* delays = nullptr;
  int count = 0;
  vips_image_get_array_int(animation.get(), "delay", &delays, &count);
  return (frame < count && delays[frame] > 10 ? delays[frame] : 100) / 1000.0;
}

}  // namespace

bool Picture::is_known(std::string_view head, bool may_guess) {
  start_vips();  // First, as a forked process may have inherited the lock.
  const std::shared_lock shared(error_text);
  return vips_foreign_find_load_source(source_of(head).get()) != nullptr ||
         (may_guess && vips_foreign_find_load_buffer(head.data(), head.size()) != nullptr);
}

void Picture::check_claim(std::string_view head) {
  const std::shared_lock shared(error_text);
  if (const Pixels image = try_open(source_of(head).get())) {
    check_limits(image);
  }
}

Picture::Picture(int file) {
  start_vips();
  source_.reset(vips_source_new_from_descriptor(file));
}

Picture::Picture(std::string bytes) : bytes_(std::move(bytes)), source_(source_of(bytes_)) {}

std::optional<DecodedFrame> Picture::next() {
  const int page = page_;
  const bool is_animated = animation_ != nullptr;
  try {
    const std::shared_lock shared(error_text);
    return read_page();
  } catch (const Failure&) {
    const std::lock_guard alone(error_text);  // It is to fail again, and tell its own cause.
    vips_error_clear();
    page_ = page;
    animation_ = is_animated ? open(source_.get(), "n=-1") : nullptr;
    return read_page();
  }
}

std::optional<DecodedFrame> Picture::read_page() {
  while (page_ < pages_ && !animation_) {
    const int page = page_++;
    Pixels image = open(source_.get(), page > 0 ? text_of("page=", page) : "");
    if (page == 0) {
      pages_ = vips_image_get_n_pages(image.get());
      first_size_ = {image->Xsize, image->Ysize};
    } else if (is_reduced_copy(image, first_size_)) {
      continue;
    }
    if (pages_ == 1 || !has(image, "delay")) {
      return decode(std::move(image), {{}, 1 / kStillsPerSecond, kStillsPerSecond});
    }
    check_limits(image);
    animation_ = open(source_.get(), "n=-1");  // Opening each frame would decode all before it.
    page_ = 0;
  }
  if (page_ == pages_) {
    return std::nullopt;
  }
  const int page = page_++;
  const int height = vips_image_get_page_height(animation_.get());
  Pixels frame(VIPS_IMAGE(g_object_ref(animation_.get())));
  apply(frame, vips_crop, 0, page * height, frame->Xsize, height);
  return decode(std::move(frame), {{}, delay_of(animation_, page)});
}

DecodedFrame Picture::decode(Pixels image, Timing timing) {
  check_limits(image);
  normalize(image);
  const PixelFormat& format = format_for(image);
  const bool is_transparent = has_alpha(image);
  DecodedFrame frame{.spec = {&format, image->Xsize, image->Ysize},
                     .image = {},
                     .turn = kTurnByExif[vips_image_get_orientation(image.get()) - 1],
                     .timing = timing};
  arrange_bands(image, format);
  std::size_t size = 0;
  pixels_.reset();
  pixels_.reset(vips_image_write_to_memory(image.get(), &size));
  if (!pixels_) {
    throw_vips_error();
  }
  const PlaneShape shape = frame.spec.shape();
  InputPlane plane{static_cast<std::uint8_t*>(pixels_.get()), std::ptrdiff_t(shape.row_bytes()),
                   shape};
  frame.image.planes[0] = plane;
  if (is_transparent) {
    plane.data += 3 * format.depth / 8;
    frame.alpha = plane;
  }
  return frame;
}

}  // namespace cudagray
