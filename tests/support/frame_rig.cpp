#include "support/frame_rig.hpp"

#include <algorithm>

Frame frame_in(GstBuffer* buffer, const std::string& format, int width, int height) {
  Frame frame(format, width, height);
  GstVideoInfo info;
  gst_video_info_set_format(&info, info_of(format).format, width, height);
  GstVideoFrame mapped;
  fail_unless(gst_video_frame_map(&mapped, &info, buffer, GST_MAP_READ));
  for (std::size_t index = 0; index < frame.planes.size(); ++index) {
    Frame::Plane& plane = frame.planes[index];
    const auto* row = static_cast<const std::uint8_t*>(mapped.data[index]);
    for (int y = 0; y < plane.height; ++y, row += mapped.info.stride[index]) {
      std::copy_n(row, plane.row, &plane.bytes[y * plane.row]);
    }
  }
  gst_video_frame_unmap(&mapped);
  return frame;
}

GstVideoMeta* add_video_meta(GstBuffer* buffer, const Frame& frame,
                             const std::vector<Layout>& layouts) {
  gsize offsets[GST_VIDEO_MAX_PLANES] = {};
  gint strides[GST_VIDEO_MAX_PLANES] = {};
  std::ranges::transform(layouts, offsets, &Layout::offset);
  std::ranges::transform(layouts, strides, &Layout::stride);
  return gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE,
                                        info_of(frame.format).format, frame.width, frame.height,
                                        layouts.size(), offsets, strides);
}

std::vector<Layout> stacked(const Frame& frame, std::size_t offset, int padding) {
  std::vector<Layout> layouts;
  for (int plane = 0; plane < frame.planes_read(); ++plane) {
    layouts.push_back({offset, frame.planes[plane].row + padding});
    offset += layouts.back().stride * frame.height;
  }
  return layouts;
}

Bytes laid_out(const Frame& frame, const std::vector<Layout>& layouts) {
  Bytes bytes;
  for (std::size_t index = 0; index < layouts.size(); ++index) {
    const Frame::Plane& plane = frame.planes[index];
    const Layout layout = layouts[index];
    const std::size_t last = std::max(layout.offset, bottom_up(layout, plane.height).offset);
    bytes.resize(std::max(bytes.size(), last + plane.row), kCanary);
    for (int y = 0; y < plane.height; ++y) {
      std::copy_n(&plane.bytes[y * plane.row], plane.row,
                  &bytes[layout.offset + y * layout.stride]);
    }
  }
  return bytes;
}

Bytes default_bytes(const Frame& frame) {
  GstVideoInfo info;
  gst_video_info_set_format(&info, info_of(frame.format).format,
                            is_bayer(frame.format) ? GST_ROUND_UP_4(frame.width) : frame.width,
                            frame.height);
  std::vector<Layout> layouts(frame.planes_read());
  for (std::size_t plane = 0; plane < layouts.size(); ++plane) {
    layouts[plane] = {info.offset[plane], info.stride[plane]};
  }
  Bytes bytes = laid_out(frame, layouts);
  bytes.resize(info.size, kCanary);
  return bytes;
}

void FrameRig::set_properties(const Recipe& recipe) {
  set("method", recipe.method.c_str());
  set("input-range", recipe.range.c_str());
  set("significant-bits", std::to_string(recipe.significant_bits).c_str());
  set("scale-method", recipe.scale_method.c_str());
  set("crop", crop_of(recipe).c_str());
  set("video-direction", direction_of(recipe).c_str());
  set("add-borders", recipe.border ? "true" : "false");
  set("border-value", std::to_string(recipe.border.value_or(0)).c_str());
}

void FrameRig::prepare(const Frame& frame, const Recipe& recipe) {
  set_properties(recipe);
  const Output& output = recipe.output;
  const std::string size =
      ",width=" + std::to_string(recipe.width) + ",height=" + std::to_string(recipe.height);
  const std::string wanted = path().to + ",format=" + output.format +
                             ",colorimetry=" + (output.range == "full" ? "1:4:0:0" : "bt709") +
                             (recipe.width != 0 ? size : "");
  const Ref<GstCaps> now = output_caps();
  if (!now || !gst_caps_can_intersect(now.get(), caps_of(wanted).get()) ||
      (asked_for_a_size_ && recipe.width == 0)) {
    gst_harness_set_sink_caps_str(harness(), wanted.c_str());
    asked_for_a_size_ = recipe.width != 0;
  }
  negotiate(video_caps(frame.format, frame.width, frame.height, path().from));
}

Ref<GstBuffer> FrameRig::buffer_for(const Frame& frame, const std::vector<Layout>& layouts) const {
  Ref<GstBuffer> buffer = stored(laid_out(frame, layouts));
  add_video_meta(buffer.get(), frame, layouts);
  return buffer;
}

Ref<GstBuffer> FrameRig::check(Ref<GstBuffer> in, const Frame& frame, const Recipe& recipe) {
  Ref<GstBuffer> out = convert(std::move(in));
  const Frame expected = reference_frame(frame, recipe);
  GstVideoInfo info;
  fail_unless(gst_video_info_from_caps(&info, output_caps().get()));
  fail_unless(info.width == expected.width && info.height == expected.height, "%dx%d for %s",
              info.width, info.height, describe(frame, recipe).c_str());
  expect_same(frame_in(out.get(), expected.format, expected.width, expected.height).tight(),
              expected.tight(), describe(frame, recipe));
  return out;
}

Ref<GstBuffer> FrameRig::check(const Frame& frame, const Recipe& recipe) {
  prepare(frame, recipe);
  return check(buffer_for(frame, stacked(frame, 0, int(-frame.planes[0].row & 15))), frame, recipe);
}
