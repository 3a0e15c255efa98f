#include "reader/container.hpp"

#include <gst/base/base.h>
#include <unistd.h>

#include <bit>

#include "util/refs.hpp"

namespace cudagray {
namespace {

std::string type_of(std::string_view head) {
  GstTypeFindProbability probability = GST_TYPE_FIND_NONE;
  const Ref<GstCaps> caps(gst_type_find_helper_for_data(
      nullptr, reinterpret_cast<const guint8*>(head.data()), head.size(), &probability));
  return caps && probability > GST_TYPE_FIND_POSSIBLE
             ? gst_structure_get_name(gst_caps_get_structure(caps.get(), 0))
             : "";
}

// The EBML header and the Segment each have a 4-byte ID and a size, which is all ones if unknown.
std::uint64_t matroska_size(std::string_view head) {
  std::uint64_t end = 0;
  for (int element = 0; element < 2; ++element) {
    if (end + 12 > head.size() || head[end + 4] == 0) {
      return 0;
    }
    const int length = std::countl_zero(std::uint8_t(head[end + 4])) + 1;
    const std::uint64_t unknown = (1ULL << 7 * length) - 1;
    const std::uint64_t size = big_endian(head.substr(end + 4, length)) & unknown;
    if (size == unknown) {
      return 0;
    }
    end += 4 + length + size;
  }
  return end;
}

std::uint64_t avi_size(std::string_view head) {
  const std::uint32_t size = GST_READ_UINT32_LE(head.data() + 4);
  return size == G_MAXUINT32 ? 0 : size + 8ULL;
}

// The end of the last box that holds frames or their index. Other bytes may trail a whole file.
std::uint64_t mp4_size(int file) {
  std::uint64_t end = 0;
  char header[16] = {};
  for (std::uint64_t start = 0; pread(file, header, sizeof header, off_t(start)) >= 8;) {
    std::uint64_t size = big_endian({header, 4});
    size = size == 1 ? big_endian({header + 8, 8}) : size;
    if (size < 8 || size > G_MAXINT64 - start) {
      break;
    }
    start += size;
    if (const std::string_view name(header + 4, 4);
        name == "mdat" || name == "moov" || name == "moof") {
      end = start;
    }
  }
  return end;
}

}  // namespace

Container::Container(std::string_view head)
    : is_y4m(head.starts_with("YUV4MPEG2 ")),
      type(is_y4m ? "application/x-yuv4mpeg" : type_of(head)),
      is_mp4(type == "video/quicktime" || type == "application/x-3gp" || type == "audio/x-m4a"),
      needs_seeking(is_mp4 && head.find("mvex") == head.npos),  // That box announces fragments.
      is_full_range(is_y4m && head.find(" XCOLORRANGE=FULL") < head.find('\n')) {
  if (type == "video/x-matroska" || type == "video/webm") {
    size_in_head_ = matroska_size(head);
  } else if (type == "video/x-msvideo") {
    size_in_head_ = avi_size(head);
  }
}

std::uint64_t Container::declared_size(int file) const {
  return is_mp4 ? mp4_size(file) : size_in_head_;
}

}  // namespace cudagray
