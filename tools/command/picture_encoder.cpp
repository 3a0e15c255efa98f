#include "command/picture_encoder.hpp"

#include <png.h>
#include <tiffio.h>
#include <unistd.h>
#include <zlib.h>

#include "media/errors.hpp"
#include "media/owner.hpp"

// clang-format off
#include <jpeglib.h>
// clang-format on

namespace cudagray {
namespace {

constexpr int kJpegQuality = 95;
constexpr std::size_t kLongestTiffDirectory = 4096;

std::string encode_png(InputPlane gray) {
  struct Encoder {
    ~Encoder() { png_destroy_write_struct(&png, &info); }
    png_structp png = png_create_write_struct(
        PNG_LIBPNG_VER_STRING, nullptr, [](png_structp, const char* text) { throw Failure(text); },
        nullptr);
    png_infop info = png_create_info_struct(png);
  } encoder;
  const auto& [png, info] = encoder;
  if (info == nullptr) {
    throw std::bad_alloc();
  }
  std::string file;
  const auto append = [](png_structp to, png_bytep bytes, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(to))->append(reinterpret_cast<char*>(bytes), size);
  };
  png_set_write_fn(png, &file, append, [](png_structp) {});
  // For photographs, zlib's usual search takes several times as long and saves next to nothing.
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
  png_set_compression_strategy(png, Z_RLE);
  png_set_IHDR(png, info, gray.shape.width, gray.shape.height, 8 * gray.shape.pixel_size,
               PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE,
               PNG_FILTER_TYPE_BASE);
  png_write_info(png, info);
  png_set_swap(png);
  for (int y = 0; y < gray.shape.height; ++y) {
    png_write_row(png, gray.row(y));
  }
  png_write_end(png, nullptr);
  return file;
}

std::string encode_jpeg(OutputPlane gray) {
  char* bytes = nullptr;
  std::size_t size = 0;
  const Owner<char*, [](char** memory) { std::free(*memory); }> owner(&bytes);
  Owner<FILE, std::fclose> file(open_memstream(&bytes, &size));
  if (!file) {
    throw std::bad_alloc();
  }
  jpeg_error_mgr errors{};
  jpeg_compress_struct info{};
  info.err = jpeg_std_error(&errors);
  errors.error_exit = [](j_common_ptr failed) {
    char text[JMSG_LENGTH_MAX];
    failed->err->format_message(failed, text);
    throw Failure(text);
  };
  const Owner<jpeg_compress_struct, jpeg_destroy_compress> encoder(&info);
  jpeg_create_compress(&info);
  jpeg_stdio_dest(&info, file.get());
  info.image_width = gray.shape.width;
  info.image_height = gray.shape.height;
  info.input_components = 1;
  info.in_color_space = JCS_GRAYSCALE;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, kJpegQuality, TRUE);
  jpeg_start_compress(&info, TRUE);
  for (int y = 0; y < gray.shape.height; ++y) {
    JSAMPROW row = gray.row(y);
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);  // It flushes the stream.
  return {bytes, size};
}

std::string encode_pgm(const Frame& frame) {
  const auto [width, height, pixel_size] = frame.plane.shape;
  std::string file = text_of("P5\n", width, " ", height, pixel_size == 1 ? "\n255\n" : "\n65535\n");
  const std::size_t header = file.size();
  file += bytes_of(frame);
  if (pixel_size == 2) {
    swab(frame.plane.data, &file[header], ssize_t(file.size() - header));
  }
  return file;
}

void require(bool succeeded) {
  if (!succeeded) {
    throw Failure(errno != 0 ? system_cause() : "libtiff has failed");
  }
}

}  // namespace

std::string_view bytes_of(const Frame& frame) {
  return {reinterpret_cast<const char*>(frame.plane.data), frame.plane.shape.bytes()};
}

std::string encode_picture(const Frame& frame, std::string_view type) {
  return type == "png"   ? encode_png(frame.plane)
         : type == "pgm" ? encode_pgm(frame)
                         : encode_jpeg(frame.plane);
}

// TIFFCleanup leaves the descriptor open.
TiffEncoder::TiffEncoder(int file, bool is_big) : tiff_(nullptr, TIFFCleanup) {
  const Owner<TIFFOpenOptions, TIFFOpenOptionsFree> options(TIFFOpenOptionsAlloc());
  require(options != nullptr);
  TIFFOpenOptionsSetErrorHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  tiff_.reset(TIFFFdOpenExt(file, "TIFF", is_big ? "w8" : "w", options.get()));
  require(tiff_ != nullptr);
}

bool TiffEncoder::has_room_for(const Frame& frame) const {
  const std::size_t size = TIFFGetSizeProc(tiff_.get())(TIFFClientdata(tiff_.get()));
  return TIFFIsBigTIFF(tiff_.get()) != 0 ||
         size + frame.plane.shape.bytes() + kLongestTiffDirectory <= UINT32_MAX;
}

void TiffEncoder::write(const Frame& frame) {
  const PlaneShape shape = frame.plane.shape;
  for (const auto& [tag, value] : {std::pair{TIFFTAG_IMAGEWIDTH, shape.width},
                                   {TIFFTAG_IMAGELENGTH, shape.height},
                                   {TIFFTAG_ROWSPERSTRIP, shape.height},
                                   {TIFFTAG_BITSPERSAMPLE, 8 * shape.pixel_size},
                                   {TIFFTAG_SAMPLESPERPIXEL, 1},
                                   {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK}}) {
    TIFFSetField(tiff_.get(), tag, value);
  }
  errno = 0;
  require(TIFFWriteRawStrip(tiff_.get(), 0, frame.plane.data, tmsize_t(shape.bytes())) >= 0 &&
          TIFFWriteDirectory(tiff_.get()) != 0);
}

}  // namespace cudagray
