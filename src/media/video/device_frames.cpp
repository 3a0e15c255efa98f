#include "media/video/device_frames.hpp"

#include <list>
#include <mutex>
#include <vector>

#include "core/text.hpp"
#include "media/video/decoder_pool.hpp"

namespace cudagray {
namespace {

using decoder_pool::Family;

constexpr std::size_t kBytesInASlab = 4 << 20;
constexpr std::size_t kAlignment = 256;

struct Slab {
  int device_id;
  std::size_t frame_size;
  std::string kind;
  std::shared_ptr<void> memory;
  std::size_t frames;
  std::vector<std::uint8_t*> free;
};

// Those that are in use, and have room. It is never destroyed, as CUDA may be gone at exit.
std::list<std::shared_ptr<Slab>>& open_slabs() {
  static auto* const slabs = new std::list<std::shared_ptr<Slab>>;
  return *slabs;
}
std::mutex mutex;

std::shared_ptr<Slab> new_slab(Gpu& gpu, int device_id, std::size_t frame_size) {
  const std::size_t size = std::max(frame_size, kBytesInASlab);
  const std::string kind = text_of(size, " on ", device_id);
  std::shared_ptr<void> memory = decoder_pool::take(Family::kDeviceMemory, kind);
  if (!memory) {
    decoder_pool::stop_before_cuda();
    decoder_pool::make_room(Family::kDeviceMemory);
    memory = gpu.allocate(size);
  }
  auto slab =
      std::make_shared<Slab>(Slab{device_id, frame_size, kind, memory, size / frame_size, {}});
  slab->free.reserve(slab->frames);
  for (std::size_t frame = 0; frame < slab->frames; ++frame) {
    slab->free.push_back(static_cast<std::uint8_t*>(memory.get()) + frame * frame_size);
  }
  return slab;
}

void give_back(const std::shared_ptr<Slab>& slab, std::uint8_t* frame) {
  const std::lock_guard lock(mutex);
  slab->free.push_back(frame);
  if (slab->free.size() == slab->frames) {
    open_slabs().remove(slab);
    decoder_pool::put(Family::kDeviceMemory, slab->kind, std::move(slab->memory));
  } else if (slab->free.size() == 1) {
    open_slabs().push_back(slab);
  }
}

}  // namespace

std::shared_ptr<void> take_device_frame(Gpu& gpu, int device_id, std::size_t size) {
  size = round_up(size, kAlignment);
  std::unique_lock lock(mutex);
  auto open = std::ranges::find_if(open_slabs(), [&](const std::shared_ptr<Slab>& slab) {
    return slab->device_id == device_id && slab->frame_size == size;
  });
  if (open == open_slabs().end()) {
    lock.unlock();
    const std::shared_ptr<Slab> made = new_slab(gpu, device_id, size);
    lock.lock();
    open = open_slabs().insert(open_slabs().end(), made);
  }
  const std::shared_ptr<Slab> slab = *open;
  std::uint8_t* const frame = slab->free.back();
  slab->free.pop_back();
  if (slab->free.empty()) {
    open_slabs().erase(open);
  }
  lock.unlock();
  return {frame, [slab](std::uint8_t* given) { give_back(slab, given); }};
}

}  // namespace cudagray
