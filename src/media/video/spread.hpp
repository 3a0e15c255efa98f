#pragma once

#include <future>

#include "media/video/segment_workers.hpp"

namespace cudagray {

// Watches a track's consumer, and the process's other sources, to say how many decoders the track
// is to have, and where.
class Spread {
 public:
  // Both must outlive this.
  Spread(const AVCodecParameters& track, Reading& reading, bool may_use_nvdec, bool may_spread);

  // For the decoder that works alone. How one recovers from a start that is not closed depends on
  // its threads, which then do not depend on other sources.
  [[nodiscard]] Decoder::Use use_for_lead(Decoder::Delay delay, bool begins_closed) const;

  // With the first frame.
  void begin(bool on_nvdec);
  void add_wait(Clock::duration wait) { pace_.waited += wait; }
  // With so many packets in a segment, and so many left in all.
  void add_frame(std::int64_t length, std::int64_t left);
  // After a seek.
  void forget_pace() { since_.reset(); }
  void add_segment(bool was_given_up) { ++(was_given_up ? given_up_ : done_); }
  // NVDEC has refused a decoder while so many were at work.
  void refuse(int at_work);

  // With 1, that is the lead.
  [[nodiscard]] int decoders() const;
  [[nodiscard]] Capacity capacity() const;
  // Whether a segment of so many packets may end, behind such a group.
  [[nodiscard]] bool cuts(std::int64_t length, const Segment& group, std::size_t frame_bytes) const;
  // Whether the lead is to stop behind such a group, with so many more packets to come.
  [[nodiscard]] bool pays(const Segment& group, std::int64_t more) const;
  // With so many more packets to come, beside a lead that is at work with so many threads.
  SegmentWorkers::Allowance allowance(std::int64_t more, int lead_threads);
  Claim& claim() { return on_nvdec_ && nvdec_ ? *nvdec_ : cores_; }

 private:
  void widen(int decoders);
  void move_to_nvdec();

  const AVCodecParameters& track_;
  Reading& reading_;
  bool may_spread_;
  bool is_eager_;
  bool leads_on_nvdec_;
  bool on_nvdec_;
  Claim cores_{Claim::kCores};
  std::optional<Claim> nvdec_;
  int nvdec_decoders_ = 1;
  bool was_refused_ = false;
  std::size_t spare_memory_ = SIZE_MAX;

  int wanted_ = 1;
  Pace pace_;
  std::optional<Clock::time_point> since_;
  Clock::duration frame_time_{};  // The lead's.
  std::int64_t left_ = 0;
  int done_ = 0;
  int given_up_ = 0;
  std::future<Device> opening_;
  Device gpu_;  // That one, for the workers alone.
};

}  // namespace cudagray
