#include "bench/frames.hpp"

#include <cstring>

#include "caps/formats.hpp"
#include "support/fixed_pool.hpp"
#include "support/source_pool.hpp"

using cudagray::Ref;

static GstPadProbeReturn offer_pageable_pool(GstPad*, GstPadProbeInfo* info, gpointer model) {
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) {
    return GST_PAD_PROBE_OK;
  }
  offer_copies_of(static_cast<GstBuffer*>(model), query);
  return GST_PAD_PROBE_HANDLED;
}

static std::string caps_text(const char* memory, const char* format, Size size) {
  const std::string features = std::string(memory).substr(std::strlen(kHost));
  return media_type_of(*cudagray::find_format(format)) + features +
         ",framerate=30/1,format=" + format + ",width=" + std::to_string(size.width) +
         ",height=" + std::to_string(size.height);
}

std::string Setup::input_caps(Size size) const { return caps_text(from, input_format, size); }

std::string Setup::output_caps(Size size) const {
  return caps_text(to, output_format, scaled_to.width != 0 ? scaled_to : size);
}

Harness make_harness(const Setup& setup, Size size) {
  Harness harness(gst_harness_new_parse(setup.description.c_str()), gst_harness_teardown);
  if (setup.pageable_output) {
    gst_pad_add_probe(
        harness->sinkpad,
        GstPadProbeType(GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH),
        offer_pageable_pool, gst_buffer_new_allocate(nullptr, size.bytes(1), nullptr),
        reinterpret_cast<GDestroyNotify>(gst_mini_object_unref));
  }
  gst_harness_set_caps_str(harness.get(), setup.input_caps(size).c_str(),
                           setup.output_caps(size).c_str());
  return harness;
}

void convert(const Harness& harness, GstBuffer* frame) {
  if (gst_harness_push(harness.get(), gst_buffer_ref(frame)) != GST_FLOW_OK) {
    throw std::runtime_error("an element refused a frame");
  }
  gst_buffer_unref(gst_harness_pull(harness.get()));
}

Ring::Ring(Size size, int pixel_size) {
  fill(size, pixel_size, [&] {
    return Ref<GstBuffer>(gst_buffer_new_allocate(nullptr, size.bytes(pixel_size + 1), nullptr));
  });
}

Ring::Ring(Size size, const Harness& harness, int pixel_size) {
  const SourcePool pool(harness.get());
  fill(size, pixel_size, [&] { return pool.acquire(); });
  for (const Ref<GstBuffer>& frame : frames_) {
    convert(harness, frame.get());  // A device frame is uploaded when it is first mapped.
  }
}

// System memory stays where it is after an unmap.
const std::uint8_t* Ring::next_pixels() {
  GstBuffer* frame = next();
  GstMapInfo map;
  gst_buffer_map(frame, &map, GST_MAP_READ);
  const std::uint8_t* pixels = map.data;
  gst_buffer_unmap(frame, &map);
  return pixels;
}

void Ring::fill(Size size, int pixel_size, const std::function<Ref<GstBuffer>()>& allocate) {
  const std::vector<std::uint8_t> pixels = random_bytes(size.bytes(1));
  while (frames_.size() < rotation_length(size.bytes(pixel_size))) {
    GstBuffer* frame = frames_.emplace_back(allocate()).get();
    for (gsize offset = 0; offset < gst_buffer_get_size(frame); offset += pixels.size()) {
      gst_buffer_fill(frame, offset, pixels.data(), pixels.size());
    }
  }
}
