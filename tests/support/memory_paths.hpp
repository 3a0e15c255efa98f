// The memory paths that a suite has: each kind of input memory, to each kind of output.
#pragma once

#include "support/rig.hpp"

struct MemoryPath {
  std::string from;  // kSystemMemory or kCudaMemory.
  std::string to;
  Ref<GstBuffer> (*store)(const Rig& rig, Bytes bytes);  // Into a buffer of exactly that size.
};

// Adds to every suite that links the file. Pageable memory to system memory is in all.
struct MemoryPaths {
  MemoryPaths(std::initializer_list<MemoryPath> paths);
};

Ref<GstBuffer> store_in_pageable_memory(const Rig& rig, Bytes bytes);
inline bool is_pageable(const MemoryPath& path) { return path.store == store_in_pageable_memory; }

int path_count();
const MemoryPath& path_at(int index);

#define add_test_of_each_path(cases, test) tcase_add_loop_test(cases, test, 0, path_count())

class PathRig : public Rig {
 public:
  explicit PathRig(int path, const std::string& properties = "");
  PathRig(const MemoryPath& path, const std::string& properties, GstContext* context);
  virtual ~PathRig() = default;

  void set_path(const MemoryPath& path);

  const MemoryPath& path() const { return path_; }
  bool from_host() const { return path_.from == kSystemMemory; }
  std::vector<std::string> formats() const { return from_host() ? ::formats() : device_formats(); }

  void negotiate_for(const Picture& picture, const std::string& format = usual_format()) const;
  Ref<GstBuffer> stored(Bytes bytes) const { return path_.store(*this, std::move(bytes)); }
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

  MemoryPath path_;
};
