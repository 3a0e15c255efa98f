#pragma once

#include <condition_variable>
#include <list>
#include <thread>

#include "media/gray_converter.hpp"
#include "media/video/capacity.hpp"
#include "media/video/decoder_supply.hpp"

namespace cudagray {

// Threads that decode whole segments, and make each frame grey at once. They never wait, for
// packets or for room, and end when no segment is left. At the first flaw, or any frame that is not
// the expected one, they give the segment up.
class SegmentWorkers {
 public:
  struct Output {
    Picture picture;
    DecodedFrame gray;  // It has no pixels unless they were wanted.
  };

  // What workers are started with.
  struct Allowance {
    const Device& device;  // That converts, if the options say so, and may decode.
    Claim& claim;
    Capacity room;
    std::int64_t more;  // Packets that are in no segment of theirs yet.
    int threads;        // In all.
    std::function<bool(int at_work)> may_open;
  };

  enum class Status { kFrame, kNotYet, kDone, kGivenUp, kUnclaimed };

  // `first` is the track's first frame. The others must outlive this.
  SegmentWorkers(AVStream& track, const DecoderSupply& supply, const ReadOptions& options,
                 const DecodedFrame& first);
  ~SegmentWorkers();
  SegmentWorkers(const SegmentWorkers&) = delete;
  SegmentWorkers& operator=(const SegmentWorkers&) = delete;

  // It must not change until it is done or given up.
  void add(std::shared_ptr<const Segment> segment);
  // If segments are waiting for one.
  void start(const Allowance& allowance);
  // Of the oldest segment, which the last three statuses end. Only a caller that waits is told the
  // last.
  Status take(Output& output, Clock::duration timeout);
  // Drops all segments.
  void stop();

  // If NVDEC has refused a decoder since the last call: how many were at work.
  std::optional<int> take_refusal();

 private:
  struct Job;
  struct Converter;
  class Worker;

  Job* claim_job(const Decoder::Use& use);
  [[nodiscard]] int threads_for(const Job& job) const;
  [[nodiscard]] int most_at_work() const;
  Frame take_frame(Gpu* gpu);

  AVStream& track_;
  const DecoderSupply& supply_;
  ReadOptions options_;
  DecodedFrame first_;
  PlaneShape shape_;

  mutable std::mutex mutex_;
  std::condition_variable has_news_;
  std::list<Job> jobs_;
  FramePool frames_;                                    // On the host.
  std::vector<std::unique_ptr<Converter>> converters_;  // Those that are idle.
  Capacity room_{};
  std::int64_t more_ = 0;
  int at_work_ = 0;
  int threads_ = 0;
  bool is_opening_ = false;
  std::optional<int> refused_at_;
  std::atomic<bool> is_stopping_ = false;
  std::list<Worker> workers_;
};

}  // namespace cudagray
