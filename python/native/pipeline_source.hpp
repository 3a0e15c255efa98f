#pragma once

#include "media/reader.hpp"

namespace cudagray {

struct PipelineFiles {
  std::string library;
  std::string plugin;
};

// A Reader of elements in gst-launch's syntax. It only copies their grey, so that a frame which is
// kept holds nothing of GStreamer's.
std::unique_ptr<Reader> read_pipeline(const PipelineFiles& files, const std::string& description,
                                      const ReadOptions& options);

}  // namespace cudagray
