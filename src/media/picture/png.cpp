// Still PNG, by libpng. FFmpeg's decoder gets the clear colour of shallow grey wrong, and up to
// 7.1 knows no EXIF. The callbacks may not return from an error, so they throw.
#include <png.h>

#include "media/picture/picture_file.hpp"

namespace cudagray {
namespace {

class Png final : public PictureFile {
 public:
  explicit Png(PictureInput& input) : input_(input) {}
  ~Png() override { png_destroy_read_struct(&png_, &info_, nullptr); }

  std::vector<std::int64_t> list_pages() override {
    const std::string_view file = whole_if_small(input_.bytes);
    return one_page_if(!file.empty() && file.find("\x89PNG\r\n", 1) == file.npos);
  }

  std::optional<DecodedFrame> next() override {
    input_.may_repeat = true;
    read_header();
    const bool is_gray = (png_get_color_type(png_, info_) & PNG_COLOR_MASK_COLOR) == 0;
    const bool has_alpha = (png_get_color_type(png_, info_) & PNG_COLOR_MASK_ALPHA) != 0 ||
                           png_get_valid(png_, info_, PNG_INFO_tRNS) != 0;
    const int depth = png_get_bit_depth(png_, info_) > 8 ? 16 : 8;
    const int samples = has_alpha ? 4 : is_gray ? 1 : depth > 8 ? 4 : 3;
    const PixelFormat& format = interleaved(samples, depth);
    const OutputPlane pixels = input_.canvas.take(format, png_get_image_width(png_, info_),
                                                  png_get_image_height(png_, info_));
    png_set_expand(png_);
    png_set_swap(png_);
    if (samples == 4) {
      png_set_gray_to_rgb(png_);
      png_set_filler(png_, UINT16_MAX, PNG_FILLER_AFTER);
    }
    std::vector<png_bytep> rows(pixels.shape.height);
    std::ranges::generate(rows, [&, y = 0]() mutable { return pixels.row(y++); });
    png_read_image(png_, rows.data());
    if (input_.bytes.peek(1).size() > 0) {  // A file may lack its last chunk.
      png_read_end(png_, info_);
    }
    DecodedFrame frame = view_of(format, pixels, has_alpha);
    png_bytep exif = nullptr;
    if (png_uint_32 size = 0; png_get_eXIf_1(png_, info_, &size, &exif) != 0) {
      frame.turn = turn_by_exif(as_text(exif, size));
    }
    frame.codec = "png";
    return frame;
  }

 private:
  void read_header() {
    png_ = png_create_read_struct(
        PNG_LIBPNG_VER_STRING, nullptr, [](png_structp, const char* text) { throw Damage(text); },
        [](png_structp, const char*) {});
    if ((info_ = png_create_info_struct(png_)) == nullptr) {
      throw std::bad_alloc();
    }
    png_set_read_fn(png_, &input_.bytes, [](png_structp png, png_bytep room, std::size_t size) {
      ByteStream& bytes = *static_cast<ByteStream*>(png_get_io_ptr(png));
      const std::size_t count = bytes.peek(size).copy(reinterpret_cast<char*>(room), size);
      bytes.skip(count);
      if (count < size) {
        throw Damage(kEndsEarly);
      }
    });
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Ours are checked.
#ifdef PNG_IGNORE_ADLER32  // Newer libpng has it only if it was built so.
    png_set_option(png_, PNG_IGNORE_ADLER32, PNG_OPTION_ON);  // Each chunk has a checksum too.
#endif
    png_set_compression_buffer_size(png_, 1 << 16);
    // Texts and profiles are not even unpacked.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT,
                                reinterpret_cast<png_const_bytep>("eXIf"), 1);
    png_read_info(png_, info_);
  }

  PictureInput& input_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
};

}  // namespace

std::unique_ptr<PictureFile> open_png(PictureInput& input) { return std::make_unique<Png>(input); }

// FFmpeg's probe takes an animation for a still if a profile or a text comes before its chunk.
bool is_animated_png(ByteStream& bytes) {
  for (std::size_t at = 8; bytes.peek(at + 8).size() >= at + 8;) {
    const std::string_view chunk = bytes.peek(0).substr(at, 8);
    if (chunk.ends_with("acTL") || chunk.ends_with("IDAT")) {
      return chunk.ends_with("acTL");
    }
    at += 12UL + png_get_uint_32(reinterpret_cast<png_const_bytep>(chunk.data()));
  }
  return false;
}

}  // namespace cudagray
