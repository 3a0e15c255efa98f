// HEIC and still AVIF, by libheif, which also turns them and puts grids together.
#include "media/picture/heif.hpp"

#include <cstring>
#include <numeric>

#include "media/picture/picture_file.hpp"

namespace cudagray {
namespace {

constexpr std::size_t kLongestBrands = 48;

void require(const heif_error& error) {
  std::string cause = error.message;
  cause.erase(cause.find_last_not_of('\n') + 1);
  if (error.code == heif_error_Unsupported_feature ||
      error.code == heif_error_Memory_allocation_error) {
    throw Failure(cause);
  }
  if (error.code != heif_error_Ok) {
    throw Damage(cause);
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
    const HeifHandle handle = handle_of(images_[done_++]);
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
  [[nodiscard]] HeifHandle handle_of(heif_item_id image) const {
    heif_image_handle* handle = nullptr;
    require(heif_context_get_image_handle(context_.get(), image, &handle));
    return HeifHandle(handle);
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
    const HeifHandle handle = handle_of(image);
    return 1UL * heif_image_handle_get_width(&*handle) * heif_image_handle_get_height(&*handle);
  }

  HeifContext context_ = make_heif_context();
  std::vector<heif_item_id> images_;
  bool is_avif_ = false;
  std::size_t done_ = 0;
  Owner<heif_image, heif_image_release> image_;
  Owner<heif_image, heif_image_release> mono_;
};

}  // namespace

std::unique_ptr<PictureFile> open_heif(PictureInput& input) {
  return std::make_unique<Heif>(input);
}

}  // namespace cudagray
