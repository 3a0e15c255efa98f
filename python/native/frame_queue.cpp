#include "native/frame_queue.hpp"

#include <thread>

#include "reader/caps.hpp"
#include "reader/errors.hpp"

namespace cudagray {
namespace {

constexpr std::chrono::milliseconds kMoment(50);
constexpr int kMapCuda = GST_MAP_FLAG_LAST << 1;  // GST_MAP_CUDA, whose header is optional.

// It holds a reference to the buffer.
struct Mapping {
  Mapping(GstBuffer* buffer, const GstVideoInfo& info, int flags) {
    if (!gst_video_frame_map(&frame, &info, buffer, static_cast<GstMapFlags>(flags))) {
      throw Failure("a grey frame cannot be mapped");
    }
  }
  Mapping(const Mapping&) = delete;
  ~Mapping() { gst_video_frame_unmap(&frame); }

  GstVideoFrame frame{};
};

// Grey that passes through the element can be a source's own, which it may repeat or run out of.
bool is_ours_alone(GstBuffer* buffer) {
  return buffer->pool != nullptr &&
         g_str_equal(G_OBJECT_TYPE_NAME(buffer->pool), "GstCudaGrayPool");
}

Frame mapped(const Ref<GstSample>& sample, std::optional<int> device_id) {
  const GstVideoInfo info = info_of(sample.get());
  Ref<GstBuffer> buffer(gst_buffer_ref(gst_sample_get_buffer(sample.get())));
  const GstClockTime time = stream_time_of(sample.get());
  if (!device_id && !is_ours_alone(buffer.get())) {
    buffer.reset(gst_buffer_copy_deep(buffer.get()));
  }
  // The user may write too, but no map for that is given while appsink keeps its last sample.
  const auto mapping =
      std::make_shared<Mapping>(buffer.get(), info, GST_MAP_READ | (device_id ? kMapCuda : 0));
  const GstVideoFrame& frame = mapping->frame;
  return {.plane = {static_cast<std::uint8_t*>(GST_VIDEO_FRAME_PLANE_DATA(&frame, 0)),
                    GST_VIDEO_FRAME_PLANE_STRIDE(&frame, 0),
                    {info.width, info.height, GST_VIDEO_INFO_COMP_PSTRIDE(&info, 0)}},
          .device_id = device_id,
          .timestamp = GST_CLOCK_TIME_IS_VALID(time) ? std::optional(double(time) / GST_SECOND)
                                                     : std::nullopt,
          .owner = mapping};
}

}  // namespace

void FrameQueue::change(auto edit) {
  const std::lock_guard lock(mutex_);
  edit();
  changed_.notify_all();
}

std::shared_ptr<FrameQueue> FrameQueue::start(Input input, ReadOptions options, bool latest) {
  auto queue = std::make_shared<FrameQueue>();
  options.timeout.interrupted = [&stopping = queue->stopping_] { return stopping.load(); };
  std::thread(&FrameQueue::read, queue, std::move(input), std::move(options), latest).detach();
  return queue;
}

void FrameQueue::read(Input input, const ReadOptions& options, bool latest) noexcept {
  std::optional<Reader> reader;
  std::exception_ptr failure;
  try {
    reader.emplace(std::move(input), options);
    copy_frames(*reader, options, latest);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  change([&] {
    failure_ = failure;
    ended_ = true;
  });
  reader.reset();
  change([&] { stopped_ = true; });
}

void FrameQueue::copy_frames(Reader& reader, const ReadOptions& options, bool latest) {
  const auto named = options.properties.find("cuda-device-id");
  const int device_id = named != options.properties.end() ? std::stoi(named->second) : 0;
  std::shared_ptr<GpuFrames> gpu;
  for (bool is_first = true; Ref<GstSample> sample = reader.next(); is_first = false) {
    if (is_first && reader.has_gpu()) {
      gpu = GpuFrames::open(device_id);
      change([&] { gpu_ = gpu; });
    }
    Frame frame = mapped(sample, options.on_device ? std::optional(device_id) : std::nullopt);
    if (gpu && reader.pending_turn() != Turn{}) {
      frame = gpu->turned(frame, reader.pending_turn());
    }
    put(std::move(frame), latest && reader.may_be_endless());
  }
  change([&] { warnings_ = reader.warnings(); });
}

void FrameQueue::put(Frame frame, bool replaces) {
  std::optional<Frame> other(std::move(frame));  // An old one is freed outside the lock.
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return replaces || !waiting_ || stopping_; });
  if (stopping_) {
    throw Interrupted();
  }
  waiting_.swap(other);
  changed_.notify_all();
}

std::optional<Frame> FrameQueue::take() {
  std::unique_lock lock(mutex_);
  // First, so that the frame is the newest there is after a wait for the GPU.
  if (const std::shared_ptr<GpuFrames> gpu = gpu_) {
    lock.unlock();
    gpu->collect();
    lock.lock();
  }
  changed_.wait_for(lock, kMoment, [&] { return waiting_ || ended_ || stopping_; });
  if (!waiting_ && failure_ && !stopping_) {
    std::rethrow_exception(failure_);
  }
  std::optional<Frame> frame = std::exchange(waiting_, std::nullopt);
  changed_.notify_all();
  if (frame && gpu_) {
    frame = gpu_->lend(std::move(*frame));
  }
  return frame;
}

bool FrameQueue::has_ended() const {
  const std::lock_guard lock(mutex_);
  return stopping_ || (ended_ && !waiting_ && !failure_);
}

std::set<std::string> FrameQueue::warnings() const {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

bool FrameQueue::stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  const std::optional<Frame> unread = std::exchange(waiting_, std::nullopt);
  changed_.notify_all();
  const bool stopped = changed_.wait_for(lock, kMoment, [&] { return stopped_; });
  const std::shared_ptr<GpuFrames> gpu = std::exchange(gpu_, nullptr);
  lock.unlock();
  if (gpu) {
    gpu->close();
  }
  return stopped;
}

}  // namespace cudagray
