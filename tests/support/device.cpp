#include "support/device.hpp"

#include "support/pinned.hpp"

Ref<GstCudaContext> new_context(int device_id) {
  fail_unless(gst_cuda_load_library());
  gst_cuda_memory_init_once();
  Ref<GstCudaContext> context(gst_cuda_context_new(device_id));
  fail_unless(context != nullptr);
  return context;
}

Ref<GstContext> as_gst_context(GstCudaContext* context) {
  return Ref<GstContext>(context != nullptr ? gst_context_new_cuda_context(context) : nullptr);
}

Ref<GstCudaContext> cuda_context_in(const GstContext* context) {
  GstCudaContext* found = nullptr;
  fail_unless(gst_structure_get(gst_context_get_structure(context), GST_CUDA_CONTEXT_TYPE,
                                GST_TYPE_CUDA_CONTEXT, &found, nullptr));
  return Ref<GstCudaContext>(found);
}

Ref<GstCudaContext> context_of(GstPad* pad) {
  const Ref<GstQuery> query(gst_query_new_context(GST_CUDA_CONTEXT_TYPE));
  GstContext* answer = nullptr;
  gst_pad_query(pad, query.get());
  gst_query_parse_context(query.get(), &answer);
  return answer != nullptr ? cuda_context_in(answer) : nullptr;
}

GstCudaMemory* cuda_memory_of(GstBuffer* buffer) {
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  fail_unless(gst_buffer_n_memory(buffer) == 1 && gst_is_cuda_memory(memory));
  return GST_CUDA_MEMORY_CAST(memory);
}

DeviceView::DeviceView(GstBuffer* buffer, GstMapFlags access) : buffer_(buffer) {
  fail_unless(gst_cuda_context_push(cuda_memory_of(buffer)->context));
  fail_unless(gst_buffer_map(buffer, &map_, GstMapFlags(access | GST_MAP_CUDA)));
}

DeviceView::~DeviceView() {
  gst_buffer_unmap(buffer_, &map_);
  gst_cuda_context_pop(nullptr);
}

Ref<GstBuffer> blank_device_frame(GstCudaContext* context, const std::string& format, int width,
                                  int height, const std::function<void(GstStructure*)>& configure) {
  // The stock pool knows no xRGB or xBGR.
  const std::string stored = format[0] == 'x' ? "RGBA" : format;
  const Ref<GstBufferPool> pool(gst_cuda_buffer_pool_new(context));
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(
      config, caps_of(video_caps(stored, width, height, kCudaMemory)).get(), 0, 0, 0);
  if (configure) {
    configure(config);
  }
  GstBuffer* buffer = nullptr;
  fail_unless(gst_buffer_pool_set_config(pool.get(), config));
  fail_unless(gst_buffer_pool_set_active(pool.get(), TRUE));
  expect_success(gst_buffer_pool_acquire_buffer(pool.get(), &buffer, nullptr));
  // A copy shares the memory, and its meta may be changed or removed.
  Ref<GstBuffer> frame(gst_buffer_copy(buffer));
  gst_buffer_unref(buffer);
  gst_buffer_pool_set_active(pool.get(), FALSE);
  gst_buffer_get_video_meta(frame.get())->format = gst_video_format_from_string(format.c_str());
  return frame;
}

void upload(const Picture& picture, const std::string& format, GstBuffer* buffer) {
  const Bytes rows = packed(picture, format);
  const std::size_t row = rows.size() / picture.height;
  const DeviceView view(buffer, GST_MAP_WRITE);
  expect_success(cudaMemcpy2DAsync(view.data() + gst_buffer_get_video_meta(buffer)->offset[0],
                                   view.pitch(), rows.data(), row, row, picture.height,
                                   cudaMemcpyHostToDevice, nullptr));
  expect_success(cudaStreamSynchronize(nullptr));
}

Ref<GstBuffer> device_frame(GstCudaContext* context, const Picture& picture,
                            const std::string& format) {
  Ref<GstBuffer> frame = blank_device_frame(context, format, picture.width, picture.height);
  upload(picture, format, frame.get());
  return frame;
}

void expect_gray_on_device(GstBuffer* buffer, const Picture& picture) {
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  fail_unless(meta != nullptr && meta->format == GST_VIDEO_FORMAT_GRAY8 && meta->offset[0] == 0);
  fail_unless(int(meta->width) == picture.width && int(meta->height) == picture.height);

  const DeviceView view(buffer, GST_MAP_READ);
  Bytes rows(picture.pixels.size());
  cudaStream_t stream = nullptr;
  expect_success(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  expect_success(cudaMemcpy2DAsync(rows.data(), picture.width, view.data(), view.pitch(),
                                   picture.width, picture.height, cudaMemcpyDeviceToHost, stream));
  expect_success(cudaStreamSynchronize(stream));
  expect_success(cudaStreamDestroy(stream));
  expect_same(rows, reference_gray(picture), "device frame");
}

MemoryRig::MemoryRig(const std::string& from, const std::string& to, const std::string& properties,
                     GstCudaContext* context)
    : PathRig(path_between(from, to), properties, as_gst_context(context).get()) {}

Ref<GstBuffer> MemoryRig::plain_frame(const Picture& picture, const std::string& format) const {
  return from_host() ? default_frame(picture, format)
                     : device_frame(context().get(), picture, format);
}

void MemoryRig::expect_output(GstBuffer* buffer, const Picture& picture) const {
  if (path().to == kCudaMemory) {
    expect_gray_on_device(buffer, picture);  // First, because a map for the CPU would wait.
  } else {
    fail_if(gst_is_cuda_memory(gst_buffer_peek_memory(buffer, 0)));
  }
  PathRig::expect_output(buffer, picture);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is MemoryPath's.
static Ref<GstBuffer> store_on_device(const Rig& rig, Bytes bytes) {
  const Ref<GstCudaContext> context = context_of(rig.pad("sink").get());
  Ref<GstBuffer> buffer =
      blank_device_frame(context.get(), "RGBA", 1024, int(bytes.size() / 4096 + 1));
  if (!bytes.empty()) {
    // For a frame that passes through: a download would leave out the bytes in the pitch.
    gst_buffer_fill(buffer.get(), 0, bytes.data(), bytes.size());
    const DeviceView view(buffer.get(), GST_MAP_WRITE);
    expect_success(cudaMemcpy(view.data(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
    expect_success(cudaStreamSynchronize(nullptr));
  }
  GST_MEMORY_FLAG_UNSET(cuda_memory_of(buffer.get()), GST_CUDA_MEMORY_TRANSFER_NEED_DOWNLOAD);
  gst_buffer_remove_meta(buffer.get(), &gst_buffer_get_video_meta(buffer.get())->meta);
  cuda_memory_of(buffer.get())->mem.size = bytes.size();  // A resize crashes on 1.28.
  return buffer;
}

MemoryPath path_between(const std::string& from, const std::string& to) {
  return {from, to, from == kCudaMemory ? store_on_device : store_in_pageable_memory};
}

static const MemoryPaths kPaths{path_between(kSystemMemory, kCudaMemory),
                                {kSystemMemory, kCudaMemory, store_in_pinned_memory},
                                path_between(kCudaMemory, kSystemMemory),
                                path_between(kCudaMemory, kCudaMemory)};
