#include "buffer/mapped_frame.hpp"

#include "buffer/layout.hpp"
#include "interop/interop.hpp"
#include "util/format_error.hpp"

namespace cudagray {
namespace {

struct Memories {
  guint first = 0;
  gint count = 0;
  gsize offset = 0;  // Of the first, in the buffer.
};

// No more than needed, because several are merged into a copy. gst_buffer_find_memory does this in
// 32 bits, which a picture cropped from a larger frame can exceed.
Memories memories_under(const PlaneLayout& layout, GstBuffer* buffer) {
  Memories found;
  for (gsize end = 0; end < layout.end;) {
    end += gst_buffer_peek_memory(buffer, found.first + found.count)->size;
    if (end <= layout.begin) {
      found = {found.first + 1, 0, end};
    } else {
      ++found.count;
    }
  }
  return found;
}

}  // namespace

MappedFrame::MappedFrame(GstBuffer* buffer, const FrameFormat& format, GstMapFlags access,
                         std::string* warning) {
  const bool writes = (access & GST_MAP_WRITE) != 0;
  const GstPadDirection side = writes ? GST_PAD_SRC : GST_PAD_SINK;
  const FrameLayout layout = find_picture(buffer, format, side, warning);
  const auto planes = std::span(layout.planes).first(layout.count);
  origin_ = layout.origin;
  image_.count = layout.count;

  // A merge would replace a memory that another plane is being written to, so then all are merged.
  const bool merges_all =
      writes && planes.size() > 1 && std::ranges::any_of(planes, [&](auto& plane) {
        return memories_under(plane, buffer).count > 1;
      });
  for (std::size_t index = 0; index < planes.size(); ++index) {
    const PlaneLayout& plane = planes[index];
    const Memories memories = merges_all ? Memories{0, -1, 0} : memories_under(plane, buffer);
    GstMapInfo& map = mappings_[index].info;
    const bool mapped = (!writes || gst_buffer_is_writable(buffer)) &&
                        (!format.on_host() ? map_on_device(buffer, &map, access)
                                           : gst_buffer_map_range(buffer, memories.first,
                                                                  memories.count, &map, access));
    // A merge that fails is reported as an empty mapping.
    if (!mapped || map.data == nullptr) {
      throw FormatError(buffer_name(side), "'s ",
                        gst_buffer_peek_memory(buffer, memories.first)->allocator->mem_type,
                        " memory cannot be mapped for ", writes ? "writing" : "reading");
    }
    mappings_[index].buffer = buffer;
    image_.planes[index] = {map.data + (plane.top_row - memories.offset), plane.stride,
                            plane.shape};
  }
}

MappedFrame::Mapping::~Mapping() {
  if (buffer != nullptr) {
    gst_buffer_unmap(buffer, &info);
  }
}

}  // namespace cudagray
