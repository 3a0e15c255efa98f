// What stock sources, parsers and decoders need, to give a stream's true frames and range.
#pragma once

#include <optional>

#include "reader/pipeline.hpp"

namespace cudagray {

// For each element that joins the pipeline. Most are left alone.
void correct_codec(GstElement* element, Pipeline& pipeline);

// Keeps the decoder from dropping frames that lie past the end of their segment.
void open_segment_ends(GstElement* decoder);

// As in "12-bit mono H.265".
std::string describe_stream(const GstCaps* caps);

// Whether any decoder gives this stream the same frames and the same range. Only libav's reads a
// range that the caps leave out, and only H.264 and H.265 are sure to be decoded alike.
// Decoders differ in whether they believe a container that calls interlaced video progressive.
bool suits_any_decoder(const GstCaps* caps, bool h264_is_limited);

// For one of NVIDIA's decoders, the number of its GPU.
std::optional<std::string> gpu_of_nvdec(GstElementFactory* factory);

}  // namespace cudagray
