// The ways through the element that a suite has: each kind of input memory, to each kind of output.
#pragma once

#include "support/rig.hpp"

struct Way {
  std::string from;  // kSystemMemory or kCudaMemory.
  std::string to;
  Ref<GstBuffer> (*store)(const Rig& rig, Bytes bytes);  // Into a buffer of exactly that size.
};

// Adds to every suite that links the file. Ordinary memory to system memory is in all.
struct Ways {
  Ways(std::initializer_list<Way> ways);
};

Ref<GstBuffer> store_in_ordinary_memory(const Rig& rig, Bytes bytes);

int way_count();

#define add_test_of_each_way(cases, test) tcase_add_loop_test(cases, test, 0, way_count())

class WayRig : public Rig {
 public:
  explicit WayRig(int way, const std::string& properties = "");
  WayRig(const Way& way, const std::string& properties, GstContext* context);
  virtual ~WayRig() = default;

  void set_way(const Way& way);

  const Way& way() const { return way_; }
  bool from_host() const { return way_.from == kSystemMemory; }
  std::vector<std::string> formats() const { return from_host() ? ::formats() : device_formats(); }

  void negotiate_for(const Picture& picture, const std::string& format = usual_format()) const;
  Ref<GstBuffer> stored(Bytes bytes) const { return way_.store(*this, std::move(bytes)); }
  // These have a GstVideoMeta. Without a layout, the rows are tight.
  Ref<GstBuffer> frame_of(const Picture& picture, const std::string& format, Layout layout) const;
  Ref<GstBuffer> frame_of(const Picture& picture,
                          const std::string& format = usual_format()) const {
    return plain_frame(picture, format);
  }

  // Checks the kind of memory as well as the pixels.
  virtual void expect_output(GstBuffer* buffer, const Picture& picture) const;
  void expect_converts(const Picture& picture, const std::string& format = usual_format());

 private:
  virtual Ref<GstBuffer> plain_frame(const Picture& picture, const std::string& format) const;

  Way way_;
};
