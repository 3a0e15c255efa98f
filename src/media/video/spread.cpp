#include "media/video/spread.hpp"

#include "media/video/nvdec.hpp"

namespace cudagray {
namespace {

constexpr int kDecodersForAnEngine = 2;  // One alone leaves it idle between its frames.
constexpr std::int64_t kPacketsInAShortSegment = 8;
// Up to FFmpeg 7.1, each open group of H.264 that is begun costs a new NVDEC decoder.
constexpr std::int64_t kPacketsWorthARestart = 240;
constexpr int kEagerCores = 3;

// For tests, whose files are too small to pay for it.
bool splits_always() {
  const char* value = std::getenv("CUDAGRAY_SPLIT_ALWAYS");
  return value != nullptr && std::string_view(value) == "1";
}

// Threads wait for each other's frames, and for ours to be converted, so more than the cores are
// faster. But each delays the first frame, which for small video matters more.
int threads_for_one_decoder(int height, Decoder::Delay delay, int asked, int cores) {
  constexpr int kMostThreads = 16;  // FFmpeg's own choice at most.
  constexpr int kMostThreadsForLargeVideo = 24;
  constexpr int kThreadsForShortDelay = 6;
  constexpr int kRowsOfLargeVideo = 720;
  const bool is_small = height > 0 && height < kRowsOfLargeVideo;
  const int automatic = cores + (cores > 1 && !is_small ? std::max(2, cores / 2) : 0);
  const int most = delay == Decoder::Delay::kShort              ? kThreadsForShortDelay
                   : delay == Decoder::Delay::kNone || is_small ? kMostThreads
                                                                : kMostThreadsForLargeVideo;
  return std::min(asked > 0 ? asked : automatic, most);
}

// The CPU, unless a GPU is faster.
Device find_nvdec(int cores) try {
  const Device device = open_gpu({0});
  return beats_cores(nvdec_engines(device.context), cores) ? device : Device{};
} catch (const std::runtime_error&) {
  return {};
}

}  // namespace

Spread::Spread(const AVCodecParameters& track, Reading& reading, bool may_use_nvdec,
               bool may_spread)
    : track_(track),
      reading_(reading),
      may_spread_(may_spread && reading.options.n_threads != 1),
      is_eager_(splits_always()),
      leads_on_nvdec_(may_use_nvdec && reading.device.is_gpu() && suits_nvdec(track.codec_id)),
      on_nvdec_(leads_on_nvdec_) {
  if (on_nvdec_) {
    nvdec_.emplace(reading.device.context.device_id);
  }
}

Decoder::Use Spread::use_for_lead(Decoder::Delay delay, bool begins_closed) const {
  const int cores = int(reading_.cores);
  return {delay,
          threads_for_one_decoder(track_.height, delay, reading_.options.n_threads,
                                  begins_closed ? cores_.share_of(cores) : cores),
          leads_on_nvdec_ ? std::optional(reading_.device.context) : std::nullopt};
}

void Spread::begin(bool on_nvdec) {
  on_nvdec_ = on_nvdec;
  if (is_eager_ && may_spread_) {
    widen(INT_MAX);
  }
}

void Spread::add_frame(std::int64_t length, std::int64_t left) {
  left_ = left;
  if (opening_.valid() && opening_.wait_for(Clock::duration()) == std::future_status::ready) {
    move_to_nvdec();
  }
  if (!since_) {
    since_ = Clock::now();
    pace_ = {};
    return;
  }
  // Several decoders give their frames in bursts.
  ++pace_.frames;
  if (!may_spread_ || !pace_.is_telling(on_nvdec_) ||
      (wanted_ > 1 && pace_.frames < wanted_ * length)) {
    return;
  }
  pace_.elapsed = Clock::now() - *since_;
  frame_time_ = wanted_ == 1 ? pace_.waited / pace_.frames : frame_time_;
  if (const int decoders = pace_.decoders_wanted(wanted_, on_nvdec_); decoders > wanted_) {
    widen(decoders);
  }
  since_.reset();
}

void Spread::widen(int decoders) {
  const bool is_first = std::exchange(wanted_, decoders) == 1;
  const ReadOptions& options = reading_.options;
  if (is_first && on_nvdec_) {
    nvdec_decoders_ = kDecodersForAnEngine * nvdec_engines(reading_.device.context);
  }
  if (is_first && options.device_id) {
    spare_memory_ = spare_memory(reading_.device.context);
  }
  if (is_first && options.backend == Backend::kFastest && !reading_.device.is_gpu() &&
      suits_nvdec(track_.codec_id) && is_worth_a_gpu(frame_time_ * left_)) {
    opening_ = std::async(find_nvdec, int(reading_.threads()));
  }
}

void Spread::move_to_nvdec() {
  gpu_ = opening_.get();
  if (gpu_.is_gpu()) {
    nvdec_.emplace(gpu_.context.device_id);
    nvdec_decoders_ = kDecodersForAnEngine * nvdec_engines(gpu_.context);
    on_nvdec_ = true;
    reading_.nvdec_name = gpu_.name;
  }
}

void Spread::refuse(int at_work) {
  was_refused_ = true;
  nvdec_decoders_ = std::min(nvdec_decoders_, at_work + 1);
  if (at_work == 0 && !leads_on_nvdec_) {
    on_nvdec_ = false;
    gpu_ = {};
    reading_.nvdec_name.reset();
  }
}

Capacity Spread::capacity() const {
  const int asked = reading_.options.n_threads;
  int seats = asked > 0 ? asked : is_eager_ ? kEagerCores : cores_.share_of(int(reading_.cores));
  if (on_nvdec_ && nvdec_) {
    // Decoders slow each other down once the engines are all at work.
    const int wanted =
        kDecodersForAnEngine * std::int64_t{wanted_} < nvdec_decoders_ ? wanted_ : INT_MAX;
    seats = std::min({nvdec_->share_of(nvdec_decoders_ / processes_sharing()), wanted,
                      asked > 0 ? asked : INT_MAX});
  }
  return {seats, on_nvdec_, asked > 0,
          threads_for_one_decoder(track_.height, Decoder::Delay::kAny, asked, int(reading_.cores)),
          spare_memory_ / 2};
}

// Each segment that is given up is decoded three times.
int Spread::decoders() const {
  return wanted_ == 1 || given_up_ > 2 + done_ / 4 ? 1 : capacity().seats;
}

bool Spread::cuts(std::int64_t length, const Segment& group, std::size_t frame_bytes) const {
  if (is_eager_ || decoders() == 1) {
    return is_eager_ && may_spread_;
  }
  const Capacity room = capacity();
  const bool restarts = on_nvdec_ && group.is_open && track_.codec_id == AV_CODEC_ID_H264;
  return room.holds(group.bytes(frame_bytes)) &&
         (length >= (restarts ? kPacketsWorthARestart : kPacketsInAShortSegment) ||
          length * frame_bytes >= room.bytes() / 8);
}

// On the CPU, the lead has all the cores already.
bool Spread::pays(const Segment& group, std::int64_t more) const {
  return is_eager_ || (on_nvdec_ ? 2 * more : more / 2) >= std::ssize(group.items);
}

SegmentWorkers::Allowance Spread::allowance(std::int64_t more, int lead_threads) {
  const Device& device = gpu_.is_gpu() ? gpu_ : reading_.device;
  const int asked = reading_.options.n_threads;
  return {device,
          claim(),
          capacity(),
          more,
          asked > 0 ? asked - lead_threads : INT_MAX,
          [this, &device](int at_work) {
            return !was_refused_ &&
                   (is_eager_ || is_worth_a_decoder(frame_time_ * left_, at_work)) &&
                   spare_memory(device.context) > 0;
          }};
}

}  // namespace cudagray
