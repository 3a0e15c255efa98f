// PCIe's limits, and round trips over it without the element.
#include <algorithm>

#include "bench/cases.hpp"
#include "bench/launch.hpp"
#include "cuda/resources.hpp"

using namespace cudagray;

namespace {

// Tight frames on the device, so that each copy is one contiguous block.
class Trip {
 public:
  explicit Trip(Size size) : size_(size) {}

  void upload(const std::uint8_t* pixels) const {
    CHECK(cudaMemcpyAsync(color_.get(), pixels, size_.bytes(3), cudaMemcpyHostToDevice, stream_));
  }

  void convert(const Launch& launch) const {
    launch({static_cast<std::uint8_t*>(color_.get()),
            size_.width * 3L,
            {size_.width, size_.height, 3}},
           {static_cast<std::uint8_t*>(gray_.get()), size_.width, {size_.width, size_.height, 1}});
  }

  // Like the element's pool, it takes turns between two outputs.
  void download(bool pinned = true) {
    std::uint8_t* outputs = pinned ? static_cast<std::uint8_t*>(pinned_.get()) : pageable_.data();
    CHECK(cudaMemcpyAsync(outputs + (turn_ ^= 1) * size_.bytes(1), gray_.get(), size_.bytes(1),
                          cudaMemcpyDeviceToHost, stream_));
  }

  void sync() const { CHECK(cudaStreamSynchronize(stream_)); }

  cudaStream_t stream() const { return stream_; }

 private:
  Size size_;
  Stream owner_ = make_stream({0}, cudaStreamNonBlocking);
  cudaStream_t stream_ = owner_.get();
  DeviceMemory color_ = make_device_memory({0}, size_.bytes(3));
  DeviceMemory gray_ = make_device_memory({0}, size_.bytes(1));
  std::shared_ptr<void> pinned_ = allocate_pinned({0}, 2 * size_.bytes(1));
  std::vector<std::uint8_t> pageable_ = std::vector<std::uint8_t>(2 * size_.bytes(1));
  int turn_ = 0;
};

Case round_trip(const std::string& name, Size size, Ring& ring, bool pinned,
                Launch (*kernel)(const ImageSpec&, cudaStream_t)) {
  const auto trip = std::make_shared<Trip>(size);
  return {name, [=, &ring, launch = kernel(spec_of("RGB", size), trip->stream())] {
            trip->upload(ring.next_pixels());
            trip->convert(launch);
            trip->download(pinned);
            trip->sync();
          }};
}

}  // namespace

void add_pcie_cases(Size size, Ring& pinned, Cases& cases) {
  const auto up = std::make_shared<Trip>(size);
  const auto down = std::make_shared<Trip>(size);
  const auto copies = [=, &pinned](int uploads, int downloads) {
    return [=, &pinned] {
      for (int i = 0; i < std::max(uploads, downloads); ++i) {
        if (i < uploads) {
          up->upload(pinned.next_pixels());
        }
        if (i < downloads) {
          down->download();
        }
      }
      (uploads > 0 ? up : down)->sync();
      if (uploads > 0 && downloads > 0) {
        down->sync();
      }
    };
  };
  constexpr int kQueued = 16;
  cases.push_back({"pinned upload", copies(1, 0)});
  cases.push_back({"pinned upload, queued", copies(kQueued, 0), kQueued});
  cases.push_back({"pinned download", copies(0, 1)});
  cases.push_back({"both at once, queued", copies(kQueued, kQueued), kQueued});
#ifdef HAVE_NPP
  cases.push_back(round_trip("NPP round trip, pinned", size, pinned, true, npp));
#endif
}

Case upload_case(const std::string& name, std::size_t bytes, const std::shared_ptr<Ring>& pinned,
                 int queued) {
  const std::shared_ptr<void> device = make_device_memory({0}, bytes);
  const auto run = [=, stream = bench_stream()] {
    for (int i = 0; i < queued; ++i) {
      CHECK(cudaMemcpyAsync(device.get(), pinned->next_pixels(), bytes, cudaMemcpyHostToDevice,
                            stream));
    }
    CHECK(cudaStreamSynchronize(stream));
  };
  return {name, run, double(queued)};
}

void add_textbook_case(Size size, Ring& pageable, Cases& cases) {
  cases.push_back(round_trip("textbook round trip", size, pageable, false, our_kernel));
}

std::size_t free_device_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  CHECK(cudaMemGetInfo(&free, &total));
  return free;
}
