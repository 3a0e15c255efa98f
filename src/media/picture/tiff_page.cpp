#include "media/picture/tiff_page.hpp"

#include <libdeflate.h>

#include <cstring>

#include "core/limits.hpp"
#include "media/owner.hpp"

namespace cudagray {
namespace {

// Where one of a pixel's samples goes.
struct Channel {
  int sample;
  OutputPlane plane;
  unsigned flip = 0;  // The bits to invert.
};

// Every `step`th sample of a row from `first`. They are packed from the top bit down.
template <typename Sample>
void unpack(const std::uint8_t* row, int bits, std::size_t first, std::size_t step, OutputPlane to,
            unsigned flip) {
  const bool is_whole = bits == 8 * sizeof(Sample);
  if (is_whole && step == 1 && to.shape.pixel_size == sizeof(Sample) && flip == 0) {
    std::memcpy(to.data, row, to.shape.row_bytes());
    return;
  }
  const unsigned most = (1U << bits) - 1;
  const unsigned gain = bits < 8 ? divide_up(255 << 16, most) : 1 << 16;
  for (std::size_t x = 0, at = first; x < std::size_t(to.shape.width); ++x, at += step) {
    const std::uint8_t* from = row + at * bits / 8;
    const unsigned value =
        is_whole ? *reinterpret_cast<const Sample*>(from)
                 : (from[0] << 16 | from[1] << 8 | from[2]) >> (24 - bits - at * bits % 8) & most;
    *reinterpret_cast<Sample*>(to.data + x * to.shape.pixel_size) =
        ((value ^ flip) * gain + 0x8000) >> 16;
  }
}

// Room for a strip or a tile, and for the three bytes at a time that `unpack` reads.
std::span<std::uint8_t> take_chunk(TIFF* tiff, Canvas& memory) {
  const tmsize_t size = TIFFIsTiled(tiff) != 0 ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
  if (size <= 0 || std::cmp_greater(size, kMostFrameBytes)) {
    throw Failure("its header claims strips or tiles of ", size, " bytes, and 2 GiB is the most");
  }
  return memory.take(size + 2).first(size);
}

// Damaged Deflate data mostly unpacks to too much, which libtiff accepts without the checksum.
bool passes_checksums(TIFF* tiff, Canvas& memory) {
  const int scheme = tag_of<std::uint16_t>(tiff, TIFFTAG_COMPRESSION);
  if (scheme != COMPRESSION_ADOBE_DEFLATE && scheme != COMPRESSION_DEFLATE) {
    return true;
  }
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const std::span<std::uint8_t> chunk = take_chunk(tiff, memory);
  const Owner<libdeflate_decompressor, libdeflate_free_decompressor> inflater(
      libdeflate_alloc_decompressor());
  Canvas packed;
  for (std::uint32_t at = 0;
       inflater && at < (is_tiled ? TIFFNumberOfTiles : TIFFNumberOfStrips)(tiff); ++at) {
    const std::span<std::uint8_t> room =
        packed.take(std::min(TIFFGetStrileByteCount(tiff, at), kMostFrameBytes));
    const tmsize_t size =
        (is_tiled ? TIFFReadRawTile : TIFFReadRawStrip)(tiff, at, room.data(), std::ssize(room));
    if (std::size_t given = 0;
        size <= 0 || libdeflate_zlib_decompress(inflater.get(), room.data(), size, chunk.data(),
                                                chunk.size(), &given) != LIBDEFLATE_SUCCESS) {
      return false;
    }
  }
  return true;
}

// A strip is a tile as wide as the picture.
void read_channels(TIFF* tiff, std::span<const Channel> channels, int bits, Canvas& memory,
                   const std::function<void()>& on_loss) {
  const auto [width, height, pixel_size] = channels.front().plane.shape;
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const bool is_planar = tag_of<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const std::size_t step = is_planar ? 1 : tag_of<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
  const std::int64_t across = is_tiled ? tag_of<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH) : width;
  const std::int64_t down =
      tag_of<std::uint32_t>(tiff, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
  const tmsize_t stride = is_tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
  const std::span<std::uint8_t> room = take_chunk(tiff, memory);
  std::uint8_t* chunk = room.data();
  const tmsize_t size = std::ssize(room);
  for (std::int64_t top = 0; top < height; top += down) {
    const auto rows = int(std::min(down, height - top));
    for (std::int64_t left = 0; left < width; left += across) {
      for (const Channel& channel : channels) {
        const int plane = is_planar ? channel.sample : 0;
        if ((is_planar || &channel == channels.data()) &&
            (is_tiled ? TIFFReadTile(tiff, chunk, left, top, 0, plane)
                      : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), chunk,
                                             size)) < rows * stride) {
          on_loss();
          std::memset(chunk, 0, size);
        }
        for (int y = 0; y < rows; ++y) {
          (bits > 8 ? unpack<std::uint16_t>
                    : unpack<std::uint8_t>)(chunk + y * stride, bits, channel.sample - plane, step,
                                            channel.plane.cropped(
                                                {int(left), int(top + y),
                                                 int(std::min(across, width - left)), 1}),
                                            channel.flip);
        }
      }
    }
  }
}

// How many samples are the colours, or 0 for what libtiff is to make RGB: a palette or YCbCr.
int colors_of(TIFF* tiff, int photometric, int samples) {
  const bool is_cmyk = photometric == PHOTOMETRIC_SEPARATED &&
                       tag_of<std::uint16_t>(tiff, TIFFTAG_INKSET) == INKSET_CMYK;
  const int colors = photometric <= PHOTOMETRIC_MINISBLACK                                 ? 1
                     : photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_CIELAB ? 3
                     : is_cmyk                                                             ? 4
                                                                                           : 0;
  return colors <= samples ? colors : throw Damage("it has too few samples for its colours");
}

void check_kind(TIFF* tiff, int bits, int colors) {
  const int type = tag_of<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT);
  if (bits < 1 || bits > 16 || (type != SAMPLEFORMAT_UINT && type != SAMPLEFORMAT_VOID)) {
    const char* name = type == SAMPLEFORMAT_UINT  ? "uint"
                       : type == SAMPLEFORMAT_INT ? "int"
                                                  : "float";
    throw Failure("its samples are of type ", name, bits, ", which has no agreed black and white");
  }
  if (const auto slices = tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGEDEPTH); slices > 1) {
    throw Failure("it is a volume of ", slices, " slices, and only pages are read");
  }
  if (const auto scheme = tag_of<std::uint16_t>(tiff, TIFFTAG_COMPRESSION);
      TIFFIsCODECConfigured(scheme) == 0) {
    throw Failure("this libtiff has no decoder for its compression, which is number ", scheme);
  }
  if (char cause[1024] = ""; colors == 0 && TIFFRGBAImageOK(tiff, cause) == 0) {
    throw Failure(cause);
  }
}

}  // namespace

DecodedFrame TiffPage::decode(TIFF* tiff, bool guesses_alpha,
                              const std::function<void()>& on_loss) {
  const auto width = tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH);
  const auto height = tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH);
  const int bits = tag_of<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
  const int samples = tag_of<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
  const int orientation = tag_of<std::uint16_t>(tiff, TIFFTAG_ORIENTATION);
  std::uint16_t photometric = samples < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
  TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
  const int colors = colors_of(tiff, photometric, samples);
  check_kind(tiff, bits, colors);

  const int depth = colors == 0 ? 8 : std::max(bits, 8);
  const PixelFormat& format = interleaved(colors == 1 ? 1 : 4, depth);
  const OutputPlane pixels = colors_.take(format, width, height);
  DecodedFrame frame = view_of(format, pixels);
  frame.turn = turn_by_orientation(orientation);
  std::vector<Channel> channels;
  for (int color = 0; color < colors; ++color) {
    const bool is_signed = photometric == PHOTOMETRIC_CIELAB && color > 0;
    channels.push_back({color, pixels,
                        photometric == PHOTOMETRIC_MINISWHITE ? (1U << bits) - 1
                                                              : unsigned{is_signed} << (bits - 1)});
    channels.back().plane.data += std::ptrdiff_t{color} * table::sample_size(depth);
  }
  std::uint16_t extras = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  for (int extra = 0; extra < extras && !frame.alpha && (colors > 0 || bits <= 8); ++extra) {
    if (kinds[extra] != EXTRASAMPLE_UNSPECIFIED || (guesses_alpha && extras == 1)) {
      channels.push_back(
          {samples - extras + extra, alpha_.take(interleaved(1, depth), width, height)});
      frame.alpha = channels.back().plane;
      frame.is_premultiplied = kinds[extra] == EXTRASAMPLE_ASSOCALPHA;
    }
  }
  if (!passes_checksums(tiff, chunk_)) {
    on_loss();
  }
  if (!channels.empty()) {
    read_channels(tiff, channels, bits, chunk_, on_loss);
  }
  if (colors == 0 &&
      TIFFReadRGBAImageOriented(tiff, width, height, reinterpret_cast<std::uint32_t*>(pixels.data),
                                orientation, 1) == 0) {
    on_loss();
    std::memset(pixels.data, 0, pixels.shape.bytes());
  }
  if (photometric == PHOTOMETRIC_CIELAB) {
    lab_to_rgb(pixels, depth);
  } else if (colors == 4) {
    std::uint32_t size = 0;
    const void* profile = nullptr;
    TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &profile);
    inks_to_rgb(pixels, depth, false, as_text(profile, size));
  }
  return frame;
}

}  // namespace cudagray
