// CUDA contexts and frames, handled as an application would: through GStreamer's CUDA library.
#pragma once

#include <cuda_runtime_api.h>
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>

#include "support/memory_paths.hpp"

#define expect_success(call) fail_unless_equals_int(call, 0)

// A context that is not the primary one.
Ref<GstCudaContext> new_context(int device_id = 0);
Ref<GstContext> as_gst_context(GstCudaContext* context);
Ref<GstCudaContext> cuda_context_in(const GstContext* context);

// What a pad answers to a context query. Null if it does not.
Ref<GstCudaContext> context_of(GstPad* pad);

GstCudaMemory* cuda_memory_of(GstBuffer* buffer);

// A frame mapped with GST_MAP_CUDA. Its context is current meanwhile.
class DeviceView {
 public:
  DeviceView(GstBuffer* buffer, GstMapFlags access);
  ~DeviceView();

  std::uint8_t* data() const { return map_.data; }
  std::size_t size() const { return map_.size; }
  std::size_t pitch() const { return gst_buffer_get_video_meta(buffer_)->stride[0]; }

 private:
  GstBuffer* buffer_;
  GstMapInfo map_{};
};

// An uninitialised frame from a stock CUDA pool. `configure` may add to the pool's configuration.
Ref<GstBuffer> blank_device_frame(GstCudaContext* context, const std::string& format, int width,
                                  int height,
                                  const std::function<void(GstStructure*)>& configure = nullptr);

// Writes `picture` through the device pointer, where the buffer's meta says.
void upload(const Picture& picture, const std::string& format, GstBuffer* buffer);

Ref<GstBuffer> device_frame(GstCudaContext* context, const Picture& picture,
                            const std::string& format = usual_format());

// Checks a grey frame through its device pointer, on a stream that waits for no other.
void expect_gray_on_device(GstBuffer* buffer, const Picture& picture);

// A PathRig whose device frames are a stock pool's, and are read back by device pointer.
class MemoryRig : public PathRig {
 public:
  MemoryRig(const std::string& from, const std::string& to, const std::string& properties = "",
            GstCudaContext* context = nullptr);

  Ref<GstCudaContext> context() const { return context_of(pad("sink").get()); }
  void expect_output(GstBuffer* buffer, const Picture& picture) const override;

 private:
  Ref<GstBuffer> plain_frame(const Picture& picture, const std::string& format) const override;
};

MemoryPath path_between(const std::string& from, const std::string& to);

inline const std::array<std::pair<std::string, std::string>, 4> kRoutes = {
    {{kSystemMemory, kSystemMemory},
     {kSystemMemory, kCudaMemory},
     {kCudaMemory, kSystemMemory},
     {kCudaMemory, kCudaMemory}}};
