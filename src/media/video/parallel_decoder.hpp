#pragma once

#include "media/video/frame_adapter.hpp"
#include "media/video/spread.hpp"

namespace cudagray {

// Gives the frames that one Decoder would, with as many as the consumer can keep busy.
//
// It begins with the lead decoder, which works on the caller's thread. If the caller mostly waits
// for that, the packets are read ahead and cut into segments, for workers. The lead takes what they
// cannot: a segment that is too long, or irregular, or damaged. It alone tells of flaws.
class ParallelDecoder {
 public:
  struct Use {
    Decoder::Delay delay;
    bool is_checked =
        false;              // The caller looks at the pixels: they come from the lead, on the CPU.
    bool is_piped = false;  // To read ahead would delay its frames.
  };

  // `track` and `reading` must outlive this. `on_flaw` is called on any of the lead's threads.
  ParallelDecoder(AVStream& track, Use use, Reading& reading, Decoder::OnFlaw on_flaw);
  ~ParallelDecoder();
  ParallelDecoder(const ParallelDecoder&) = delete;
  ParallelDecoder& operator=(const ParallelDecoder&) = delete;

  // About so many further packets will be wanted. With 0 it reads no further segment ahead.
  void expect(std::int64_t packets) { more_ = packets; }
  // For so long it gives what it has, and reads nothing ahead.
  void hold_back(Clock::duration time) { held_until_ = Clock::now() + time; }
  // The `pts` must rise from 0, or anew after a restart. After a WrongIndex, one that is made with
  // the same Reading must begin again.
  void send(const Packet& packet);
  void end();
  // The next packet is a keyframe that does not follow the last. Frames that lead it are left out.
  void jump() { splitter_.jump(); }
  // None if it wants a packet, or after the end has no frame left.
  std::optional<Picture> receive();
  // Of that frame, if it was wanted, until the next call. It may be finished grey.
  DecodedFrame view();
  void restart();

  // In frames a second, or 0 if the stream states none.
  [[nodiscard]] double coded_rate() const { return coded_rate_; }

 private:
  struct Entry {
    enum class Place { kUndecided, kWorkers, kLead };

    std::shared_ptr<Segment> segment;
    bool was_expected;
    Place place;
    std::vector<std::int64_t> given;  // The `pts` of the frames that came from a worker.
  };

  std::optional<Picture> next_frame();
  std::optional<Picture> from_workers(Entry& head, bool waits);
  void begin_lead(Entry& head);
  void take_lead();
  void end_lead();
  [[nodiscard]] bool is_holding_back() const;
  [[nodiscard]] bool reads_ahead() const;
  void hand_out();
  [[nodiscard]] std::int64_t packets_left() const;

  AVStream& track_;
  Decoder::Delay delay_;
  Reading& reading_;
  Decoder::OnFlaw on_flaw_;
  bool may_spread_;
  Splitter splitter_;
  DecoderSupply supply_;
  Spread spread_;
  std::deque<Entry> segments_;
  std::int64_t more_ = 0;
  Clock::time_point held_until_;

  enum class Lead { kIdle, kFeeding, kDraining } lead_state_ = Lead::kIdle;
  std::shared_ptr<Decoder> lead_;
  bool had_lead_ = false;
  bool lead_is_used_ = false;
  FrameAdapter adapter_;

  std::int64_t frames_ = 0;
  Clock::time_point last_frame_;
  double coded_rate_ = 0;
  AVFrame* frame_ = nullptr;       // The last, if it is the lead's.
  SegmentWorkers::Output output_;  // Or a worker's.
  std::optional<DecodedFrame> first_;
  std::size_t frame_bytes_ = 0;  // Of the grey.
  std::unique_ptr<SegmentWorkers> workers_;
};

}  // namespace cudagray
