#include "support/memory_paths.hpp"

static std::vector<MemoryPath>& linked_paths() {
  static std::vector<MemoryPath> paths = {{kSystemMemory, kSystemMemory, store_in_pageable_memory}};
  return paths;
}

MemoryPaths::MemoryPaths(std::initializer_list<MemoryPath> paths) {
  linked_paths().insert(linked_paths().end(), paths);
}

int path_count() { return int(linked_paths().size()); }
const MemoryPath& path_at(int index) { return linked_paths().at(index); }

// Wrapped, as an application's frame is. Nothing is spare at either end, so ASan sees a stray read.
Ref<GstBuffer> store_in_pageable_memory(const Rig&, Bytes bytes) {
  if (bytes.empty()) {
    return buffer_of(bytes);
  }
  auto* owner = new Bytes(std::move(bytes));
  owner->shrink_to_fit();
  return Ref<GstBuffer>(
      gst_buffer_new_wrapped_full({}, owner->data(), owner->size(), 0, owner->size(), owner,
                                  [](gpointer old) { delete static_cast<Bytes*>(old); }));
}

PathRig::PathRig(int path, const std::string& properties)
    : PathRig(path_at(path), properties, nullptr) {}

PathRig::PathRig(const MemoryPath& path, const std::string& properties, GstContext* context)
    : Rig(properties, context) {
  set_path(path);
}

void PathRig::set_path(const MemoryPath& path) {
  path_ = path;
  const std::string fields =
      path_.to == kCudaMemory ? "memory:CUDAMemory,format:Interlaced" : "format:Interlaced";
  gst_harness_set_sink_caps_str(harness(), (path_.to + ";video/x-raw(" + fields + ")").c_str());
}

void PathRig::negotiate_for(const Picture& picture, const std::string& format) const {
  negotiate(video_caps(format, picture.width, picture.height, path_.from));
}

Ref<GstBuffer> PathRig::frame_of(const Picture& picture, const std::string& format,
                                 Layout layout) const {
  Ref<GstBuffer> frame = stored(laid_out(packed(picture, format), picture.height, layout));
  add_video_meta(frame.get(), format, picture.width, picture.height, layout);
  return frame;
}

Ref<GstBuffer> PathRig::plain_frame(const Picture& picture, const std::string& format) const {
  return frame_of(picture, format, {0, picture.width * pixel_size(format)});
}

void PathRig::expect_output(GstBuffer* buffer, const Picture& picture) const {
  fail_unless(memories_of(output_caps().get()) == std::vector{path_.to});
  expect_gray(buffer, picture);
}

void PathRig::expect_converts(const Picture& picture, const std::string& format) {
  negotiate_for(picture, format);
  expect_output(convert(frame_of(picture, format)).get(), picture);
}
