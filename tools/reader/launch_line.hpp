// The user's own elements, in gst-launch's syntax, as the source of a GrayChain.
#pragma once

#include "reader/gray_chain.hpp"

namespace cudagray {

class LaunchLine {
 public:
  // The pipeline and the chain must outlive this.
  LaunchLine(Pipeline& pipeline, GrayChain& chain, const std::string& description,
             const ReadOptions& options);
  ~LaunchLine() { pipeline_.stop(); }

 private:
  GstPadProbeReturn take(GstPad* pad, GstEvent* event);

  Pipeline& pipeline_;
  GrayChain& chain_;
};

}  // namespace cudagray
