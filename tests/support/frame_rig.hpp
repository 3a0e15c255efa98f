// Frames of any format, through the element.
#pragma once

#include "support/frames.hpp"
#include "support/memory_paths.hpp"

// With every plane, found as any GStreamer element would find them.
Frame frame_in(GstBuffer* buffer, const std::string& format, int width, int height);

// Of as many planes as there are layouts.
GstVideoMeta* add_video_meta(GstBuffer* buffer, const Frame& frame,
                             const std::vector<Layout>& layouts);

// The planes that are read, one after another, from `offset` on and with `padding` after each row.
std::vector<Layout> stacked(const Frame& frame, std::size_t offset = 0, int padding = 0);

// As many planes as there are layouts, with canaries around them.
Bytes laid_out(const Frame& frame, const std::vector<Layout>& layouts);

// What is read of GStreamer's default layout, and all of its size.
Bytes default_bytes(const Frame& frame);

class FrameRig : public PathRig {
 public:
  using PathRig::PathRig;

  void set_properties(const Recipe& recipe);
  // Sets the properties and both sides' caps.
  void prepare(const Frame& frame, const Recipe& recipe);
  // With a GstVideoMeta.
  Ref<GstBuffer> buffer_for(const Frame& frame, const std::vector<Layout>& layouts) const;
  // Converts `in`, and checks that it gives what `frame` should.
  Ref<GstBuffer> check(Ref<GstBuffer> in, const Frame& frame, const Recipe& recipe);
  // All three.
  Ref<GstBuffer> check(const Frame& frame, const Recipe& recipe = {});

 private:
  bool asked_for_a_size_ = false;
};
