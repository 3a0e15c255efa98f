// Decodes an input's first video stream into a GrayChain, and nothing else of it.
#pragma once

#include <gst/app/app.h>

#include "reader/byte_stream.hpp"
#include "reader/container.hpp"
#include "reader/gray_chain.hpp"

namespace cudagray {

class Decoder {
 public:
  // The bytes come from `piped`, if there is one. Every argument must outlive this.
  Decoder(Pipeline& pipeline, GrayChain& chain, const Input& input, ByteStream* piped,
          const Container& container, const ReadOptions& options);
  ~Decoder();

  // Whether the pipeline failed because a URI leads to a picture file, which libvips is to read.
  [[nodiscard]] bool found_picture() const { return found_picture_; }
  [[nodiscard]] bool source_has_size() const;
  // A failure's cause, in better words if no decoder was found or it gave nothing.
  [[nodiscard]] std::string explain(const std::string& cause) const;

 private:
  template <auto method>
  struct Handler;
  template <auto method>
  void connect(GstElement* element, const char* signal);

  void set_up_source(GstElement* source);
  GstBuffer* take_bytes(GstBuffer* buffer);
  void feed(guint);
  void set_up_element(GstBin*, GstElement* element);
  void note_orientation(GstPad* pad, GstEvent* event);
  gboolean should_decode(GstPad*, GstCaps* caps);
  GValueArray* prefer_nvdec(GstPad*, GstCaps*, GValueArray* factories);
  int select_decoder(GstPad*, GstCaps* caps, GstElementFactory* factory);
  void note_unknown_type(GstPad*, GstCaps* caps);
  void take_stream(GstPad* pad);
  void link_video(GstPad* pad, const GstCaps* caps);
  void require_video();

  Pipeline& pipeline_;
  GrayChain& chain_;
  const Input& input_;
  ByteStream* piped_;
  const Container& container_;
  GstElement* source_ = nullptr;
  std::size_t fed_ = 0;
  const ReadOptions& options_;
  std::atomic<bool> is_first_type_ = true;
  std::atomic<bool> found_picture_ = false;
  std::atomic<bool> has_video_ = false;

  mutable std::recursive_mutex mutex_;  // Streams have threads of their own.
  std::map<std::string, GstVideoOrientationMethod> orientations_;  // By stream ID.
  std::optional<bool> h264_is_limited_;  // In every such track, by its headers.
  std::string missing_;
  Ref<GstPad> decoder_pad_;
  Ref<GstPad> chain_pad_;
};

}  // namespace cudagray
