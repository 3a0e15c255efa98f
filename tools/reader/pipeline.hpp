// A pipeline that is built from elements, and whose bus errors become exceptions.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <mutex>
#include <set>
#include <vector>

#include "reader/read_options.hpp"
#include "util/refs.hpp"

namespace cudagray {

class Pipeline {
 public:
  Pipeline();
  ~Pipeline();

  // The pipeline owns the element. If there is none of that name, this throws and names its
  // package.
  GstElement* add(const char* factory, const Properties& properties = {});
  void adopt(GstElement* element) { gst_bin_add(GST_BIN(pipeline_.get()), element); }
  GstElement* add_filter(const GstCaps* caps);
  GstElement* add_appsink();  // At most one.
  static void link(const std::vector<GstElement*>& chain);

  void play();
  // An owner whose callbacks use its other members calls this before they go.
  void stop();

  // The next sample, or none at the end. Samples that came before an error are given before it.
  Ref<GstSample> pull(GstElement* appsink, const Timeout& timeout);
  // Throws the first error, if there has been one.
  void check() const;
  [[nodiscard]] bool has_ended() const { return ended_; }
  [[nodiscard]] bool is_live() const { return live_; }
  [[nodiscard]] std::set<std::string> warnings() const;

  // These are for any thread. Work that is known to end makes `pull` start counting anew.
  void fail(const std::string& cause);
  void warn(const std::string& text);
  void note_work() { worked_ = true; }
  // Loads an element's plugin, as such work. nvcodec takes seconds, and more on a busy GPU.
  void load(GstElementFactory* factory);

 private:
  void take(GstMessage* message);

  Ref<GstElement> pipeline_;
  GstElement* appsink_ = nullptr;
  mutable std::mutex mutex_;
  std::string error_;
  std::set<std::string> warnings_;
  std::atomic<bool> ended_ = false;
  std::atomic<bool> worked_ = false;
  std::atomic<int> loading_ = 0;
  std::atomic<bool> spoiled_ = false;  // A sample that waits may be the bad one.
  bool live_ = false;
};

// Whether the element's class, as in "Codec/Decoder/Video", has this word.
bool is_of_class(GstElementFactory* factory, const char* word);

}  // namespace cudagray
