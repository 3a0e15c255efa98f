// An input's bytes, read once from its start, with a look ahead.
#pragma once

#include "reader/input.hpp"
#include "reader/pipeline.hpp"

namespace cudagray {

class ByteStream {
 public:
  explicit ByteStream(const Input& input);

  // Appends what comes next to `held`. Returns false at the end.
  bool read_more(const Timeout& timeout);
  // Returns false if the stream ends before it holds that many.
  bool hold(std::size_t count, const Timeout& timeout);
  // Makes a read in another thread return.
  void close() { pipeline_.stop(); }
  [[nodiscard]] std::uint64_t total() const { return total_; }
  [[nodiscard]] bool has_ended() const { return ended_; }

  std::string held;  // Read, and not yet erased by the caller.

 private:
  Pipeline pipeline_;
  GstElement* sink_ = pipeline_.add_appsink();
  std::atomic<std::uint64_t> total_ = 0;
  std::atomic<bool> ended_ = false;
};

}  // namespace cudagray
