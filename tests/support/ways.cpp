#include "support/ways.hpp"

static std::vector<Way>& linked_ways() {
  static std::vector<Way> ways = {{kSystemMemory, kSystemMemory, store_in_ordinary_memory}};
  return ways;
}

Ways::Ways(std::initializer_list<Way> ways) { linked_ways().insert(linked_ways().end(), ways); }

int way_count() { return int(linked_ways().size()); }

// Wrapped, as an application's frame is. Nothing is spare at either end, so ASan sees a stray read.
Ref<GstBuffer> store_in_ordinary_memory(const Rig&, Bytes bytes) {
  if (bytes.empty()) {
    return buffer_of(bytes);
  }
  auto* owner = new Bytes(std::move(bytes));
  owner->shrink_to_fit();
  return Ref<GstBuffer>(
      gst_buffer_new_wrapped_full({}, owner->data(), owner->size(), 0, owner->size(), owner,
                                  [](gpointer old) { delete static_cast<Bytes*>(old); }));
}

WayRig::WayRig(int way, const std::string& properties)
    : WayRig(linked_ways().at(way), properties, nullptr) {}

WayRig::WayRig(const Way& way, const std::string& properties, GstContext* context)
    : Rig(properties, context) {
  set_way(way);
}

void WayRig::set_way(const Way& way) {
  way_ = way;
  const std::string fields =
      way_.to == kCudaMemory ? "memory:CUDAMemory,format:Interlaced" : "format:Interlaced";
  gst_harness_set_sink_caps_str(harness(), (way_.to + ";video/x-raw(" + fields + ")").c_str());
}

void WayRig::negotiate_for(const Picture& picture, const std::string& format) const {
  negotiate(video_caps(format, picture.width, picture.height, way_.from));
}

Ref<GstBuffer> WayRig::frame_of(const Picture& picture, const std::string& format,
                                Layout layout) const {
  Ref<GstBuffer> frame = stored(laid_out(packed(picture, format), picture.height, layout));
  add_video_meta(frame.get(), format, picture.width, picture.height, layout);
  return frame;
}

Ref<GstBuffer> WayRig::plain_frame(const Picture& picture, const std::string& format) const {
  return frame_of(picture, format, {0, picture.width * pixel_size(format)});
}

void WayRig::expect_output(GstBuffer* buffer, const Picture& picture) const {
  fail_unless(memories_of(output_caps().get()) == std::vector{way_.to});
  expect_gray(buffer, picture);
}

void WayRig::expect_converts(const Picture& picture, const std::string& format) {
  negotiate_for(picture, format);
  expect_output(convert(frame_of(picture, format)).get(), picture);
}
