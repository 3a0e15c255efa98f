#include "media/video/parallel_decoder.hpp"

namespace cudagray {

constexpr std::chrono::milliseconds kMoment(20);

ParallelDecoder::ParallelDecoder(AVStream& track, Use use, Reading& reading,
                                 Decoder::OnFlaw on_flaw)
    : track_(track),
      delay_(use.delay),
      reading_(reading),
      on_flaw_(std::move(on_flaw)),
      may_spread_(use.delay == Decoder::Delay::kAny && !use.is_checked && !use.is_piped &&
                  !reading.keeps_to_one_decoder),
      splitter_(*track.codecpar, may_spread_),
      supply_(track),
      spread_(*track.codecpar, reading, !use.is_checked, may_spread_),
      adapter_(&track) {}

ParallelDecoder::~ParallelDecoder() {
  workers_.reset();
  end_lead();
}

void ParallelDecoder::send(const Packet& packet) {
  const bool leads = segments_.empty() || segments_.back().place == Entry::Place::kLead;
  const bool cuts = spread_.cuts(splitter_.length(), splitter_.group(), frame_bytes_) &&
                    (!leads || spread_.pays(splitter_.group(), more_)) && !is_holding_back();
  if (std::shared_ptr<Segment> segment = splitter_.take(packet, cuts)) {
    // The first frames must not wait for a whole segment.
    segments_.push_back({std::move(segment),
                         more_ > 0,
                         segments_.empty() ? Entry::Place::kLead : Entry::Place::kUndecided,
                         {}});
  }
  supply_.follow(splitter_);
  if (splitter_.has_gone_back()) {
    log_step("its open groups are out of order, so it is read from its start by one decoder");
    reading_.keeps_to_one_decoder = true;
    throw WrongIndex();
  }
}

void ParallelDecoder::end() {
  splitter_.end();
  more_ = 0;
  if (segments_.empty() && !had_lead_) {
    take_lead();  // It may fail, with a better cause than the want of frames.
  }
}

std::optional<Picture> ParallelDecoder::receive() {
  const Clock::time_point asked = Clock::now();
  const Claim::Use use(spread_.claim());
  const std::optional<Picture> picture = next_frame();
  const Clock::time_point now = Clock::now();
  spread_.add_wait(now - asked);
  if (picture) {
    ++frames_;
    last_frame_ = now;
    spread_.add_frame(std::ssize(segments_.front().segment->items), packets_left());
  }
  return picture;
}

bool ParallelDecoder::is_holding_back() const {
  const bool recovers = track_.codecpar->codec_id == AV_CODEC_ID_H264 && !splitter_.began_closed();
  return (recovers && frames_ <= kFramesToRecover) || Clock::now() < held_until_;
}

std::int64_t ParallelDecoder::packets_left() const {
  std::int64_t left = more_;
  for (const Entry& entry : segments_) {
    left += std::ssize(entry.segment->items) - std::ssize(entry.given);
  }
  return left;
}

bool ParallelDecoder::reads_ahead() const {
  const std::size_t decoders = spread_.decoders();
  const Segment& last = *segments_.back().segment;
  if (decoders == 1 || is_holding_back() || last.is_whole || !splitter_.regularity().is_regular) {
    return false;
  }
  std::size_t bytes = 0;
  for (const Entry& entry : segments_) {
    const Segment& segment = *entry.segment;
    bytes +=
        segment.bytes(frame_bytes_) - std::min(entry.given.size(), segment.wanted) * frame_bytes_;
  }
  // A segment that is wanted must be whole for a worker.
  const Entry& back = segments_.back();
  const bool is_wanted = back.place == Entry::Place::kLead ? spread_.pays(splitter_.group(), more_)
                                                           : more_ > 0 || back.was_expected;
  const Capacity room = spread_.capacity();
  // They may all finish at once, and one that then finds no segment must be drained.
  return is_wanted && segments_.size() <= 2 * decoders + 1 && bytes < room.bytes() &&
         room.holds(last.bytes(frame_bytes_)) && last.packet_bytes < Splitter::kMostBytesInAGroup;
}

void ParallelDecoder::hand_out() {
  if (!first_ || (!workers_ && (segments_.size() == 1 || spread_.decoders() == 1))) {
    return;
  }
  if (!workers_) {
    workers_ = std::make_unique<SegmentWorkers>(track_, supply_, reading_.options, *first_);
  }
  if (const std::optional<int> at_work = workers_->take_refusal()) {
    log_step(text_of("NVDEC has refused a decoder beside ", *at_work));
    spread_.refuse(*at_work);
  }
  const Capacity room = spread_.capacity();
  for (Entry& entry : segments_) {
    const Segment& segment = *entry.segment;
    if (entry.place == Entry::Place::kUndecided && segment.is_whole) {
      const bool suits = segment.is_sound && room.holds(segment.bytes(frame_bytes_));
      entry.place = suits ? Entry::Place::kWorkers : Entry::Place::kLead;
      if (suits) {
        workers_->add(entry.segment);
      }
    }
  }
  const bool leads = lead_ && segments_.front().place == Entry::Place::kLead;
  workers_->start(spread_.allowance(more_, !leads                 ? 0
                                           : lead_->is_on_nvdec() ? 1
                                                                  : lead_->use().threads));
}

std::optional<Picture> ParallelDecoder::next_frame() {
  frame_ = nullptr;
  while (!segments_.empty()) {
    hand_out();
    // Reading comes first, unless it is so slow that it would hold up the frames that are ready.
    const bool wants_packets = reads_ahead();
    if (wants_packets && Clock::now() < last_frame_ + kMoment) {
      break;
    }
    Entry& head = segments_.front();
    if (head.place == Entry::Place::kWorkers) {
      const std::size_t count = segments_.size();
      const std::optional<Picture> picture = from_workers(head, !wants_packets);
      if (picture || (wants_packets && count == segments_.size())) {
        return picture;
      }
    } else if (lead_state_ == Lead::kIdle) {
      begin_lead(head);
    } else if ((frame_ = lead_->receive()) != nullptr) {
      coded_rate_ = lead_->coded_rate();
      return Picture::of(*frame_);
    } else if (!head.segment->items.empty()) {
      lead_->send(head.segment->pop().packet());
    } else if (!head.segment->is_whole) {
      break;
    } else if (std::exchange(lead_state_, Lead::kDraining) == Lead::kFeeding) {
      lead_->send(std::nullopt);
    } else {
      segments_.pop_front();
      end_lead();
    }
  }
  return std::nullopt;
}

std::optional<Picture> ParallelDecoder::from_workers(Entry& head, bool waits) {
  using Status = SegmentWorkers::Status;
  switch (workers_->take(output_, waits ? kMoment : Clock::duration())) {
    case Status::kFrame: head.given.push_back(output_.picture.pts); return output_.picture;
    case Status::kDone:
      log_step(text_of("a worker has given ", head.given.size(), " frames"));
      spread_.add_segment(false);
      segments_.pop_front();
      break;
    case Status::kGivenUp:
      spread_.add_segment(true);
      log_step(text_of("decoding from frame ", frames_, " again, on the first decoder"));
      head.place = Entry::Place::kLead;
      break;
    case Status::kUnclaimed: head.place = Entry::Place::kLead; break;
    case Status::kNotYet: reading_.watchdog.reset(); reading_.watchdog.check();
  }
  return std::nullopt;
}

// It is put in the state that it would have if it had decoded everything.
void ParallelDecoder::begin_lead(Entry& head) {
  head.place = Entry::Place::kLead;
  if (!lead_) {
    take_lead();
  }
  if (std::exchange(lead_is_used_, true)) {
    lead_->restart();
  }
  lead_->report_to(on_flaw_, frames_);
  lead_state_ = Lead::kFeeding;
  head.segment->resume(std::exchange(head.given, {}));
}

void ParallelDecoder::take_lead() {
  const Decoder::Use use = spread_.use_for_lead(delay_, splitter_.began_closed());
  lead_ = use.nvdec ? supply_.take_idle(use) : nullptr;
  lead_is_used_ = !lead_ && had_lead_;
  lead_ = lead_ ? lead_ : supply_.open(use, had_lead_);
  had_lead_ = true;
}

// One on NVDEC is of use to others meanwhile, unless it has seen headers that they have not.
void ParallelDecoder::end_lead() {
  lead_state_ = Lead::kIdle;
  frame_ = nullptr;
  if (lead_ && lead_->is_on_nvdec() && splitter_.began_closed() &&
      splitter_.regularity().is_regular) {
    supply_.give_back(std::move(lead_));
  }
}

DecodedFrame ParallelDecoder::view() {
  if (frame_ == nullptr) {
    return output_.gray;
  }
  DecodedFrame view = adapter_.view_of(*frame_, lead_->coded_format_at(frame_->pts));
  if (!first_) {
    first_ = view.without_pixels();
    frame_bytes_ = may_spread_ ? gray_shape_of(view, reading_.options).bytes() : 0;
    spread_.begin(lead_->is_on_nvdec());
  }
  return view;
}

void ParallelDecoder::restart() {
  if (workers_) {
    workers_->stop();
  }
  splitter_.end();
  segments_.clear();
  output_ = {};
  spread_.forget_pace();
  last_frame_ = {};
  if (lead_ && std::exchange(lead_is_used_, false)) {
    lead_->restart();  // Now, so that no flaw of what it held is told later.
  }
  end_lead();
}

}  // namespace cudagray
