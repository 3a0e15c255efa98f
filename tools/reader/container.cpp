#include "reader/container.hpp"

#include <gst/base/base.h>

#include <bit>

#include "reader/caps.hpp"
#include "util/refs.hpp"

namespace cudagray {
namespace {

std::string type_of(std::string_view head) {
  if (head.starts_with("YUV4MPEG2 ")) {
    return "application/x-yuv4mpeg";  // GStreamer 1.26 can take its white pixels for MP3.
  }
  GstTypeFindProbability probability = GST_TYPE_FIND_NONE;
  const Ref<GstCaps> caps(gst_type_find_helper_for_data(
      nullptr, reinterpret_cast<const guint8*>(head.data()), head.size(), &probability));
  // The head of a raw MPEG stream gives no better than a guess, but libvips would take it for TGA.
  const bool has_start_code = head.starts_with(std::string_view("\0\0\1", 3));
  if (!caps || (probability <= GST_TYPE_FIND_POSSIBLE && !has_start_code)) {
    return "";
  }
  const GstStructure* type = gst_caps_get_structure(caps.get(), 0);
  // HEIC and AVIF pictures are in QuickTime's family.
  return says(type, "variant", "heif") && head.find("moov") == head.npos
             ? "image/heif"
             : gst_structure_get_name(type);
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

}  // namespace

Container::Container(std::string_view head) : type(type_of(head)) {
  if (type == "video/quicktime" || type == "application/x-3gp" || type == "audio/x-m4a") {
    is_mp4 = true;
    segments_end_early = head.find("mvex") != head.npos;  // That box announces fragments.
    // In one pass, qtdemux loses frames unless all are in fragments, and none in the index.
    needs_seeking = !segments_end_early || head.find("stts" + std::string(8, 0)) == head.npos;
  } else if (type == "video/x-matroska" || type == "video/webm") {
    declared_size = matroska_size(head);
    states_duration = true;
  } else if (type == "video/x-flv") {
    states_duration = true;
  } else if (type == "video/x-msvideo") {
    declared_size = avi_size(head);
  } else if (type == "application/x-yuv4mpeg") {
    is_y4m = true;
    is_full_range = head.find(" XCOLORRANGE=FULL") < head.find('\n');
  } else {
    is_playlist = type == "application/x-hls" || type == "application/dash+xml";
    needs_seeking = type == "application/mxf" || type.starts_with("application/x-gst-av-");
  }
}

void drop_y4m_extensions(std::string& bytes) {
  for (std::size_t at = 0; (at = bytes.find(" X")) < bytes.find('\n');) {
    bytes.erase(at, bytes.find_first_of(" \n", at + 1) - at);
  }
}

}  // namespace cudagray
