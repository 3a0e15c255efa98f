#include "media/video/video_seeker.hpp"

#include <set>

#include "media/plan.hpp"
#include "media/video/flaws.hpp"
#include "media/video/packet_finder.hpp"
#include "media/video/parallel_decoder.hpp"
#include "media/video/scan.hpp"

namespace cudagray {
namespace {

constexpr std::int64_t kAheadForAFrame = 4;  // Packets, for each frame that a loop has had.

// Packets go in as `runs_` says, and frames come out in rising order. That is a pass, which lasts
// until the decoder must be drained or reset.
class VideoSeeker final : public Seeker {
 public:
  VideoSeeker(OpenDemuxer open, const Index& index, Reading& reading)
      : open_(std::move(open)),
        index_(index),
        reading_(reading),
        is_predicted_(index.summary.basis != Index::Basis::kFrames),
        is_disposable_(index.packets.size()) {}

  void request(std::vector<std::int64_t> frames, bool reads_ahead) override {
    const bool has_read_all = tools_ && tools_->finder.number() == std::ssize(index_.packets);
    const bool is_near = is_predicted_ ? goes_on(index_, last_out_, frames.front()) : true;
    if (frames.front() <= passed_ || !is_near || (state_ == State::kDraining && !has_read_all)) {
      reset();
    }
    frames_ = std::move(frames);
    done_ = 0;
    reads_ahead_ = reads_ahead;
    plan_runs();
    prime();  // The last request may have ended before that did.
    if (state_ == State::kFeeding) {
      tools_->decoder.expect(packets_wanted());
    }
  }

  void rest() override { reset(); }

  // Where a frame is in doubt, it goes further back.
  Found next() override {
    const std::int64_t wanted = frames_[done_];
    const std::size_t own = start_of(index_, wanted);
    bool is_alone = false;
    for (std::size_t back = 0;;) {
      std::optional<Found> found;
      try {
        found = decode_up_to(wanted);
      } catch (const PacketFinder::Lost&) {
        log_step("a seek has failed, so it is read from its start");
        may_seek_ = false;
        tools_.reset();
        start_again(own - back);
        continue;
      }
      if (!found && failure_) {
        std::rethrow_exception(failure_);
      }
      if (found && !(back == 0 && needs_group_before(own, *found))) {
        ++done_;
        ++given_;
        return std::move(*found);
      }
      // Damage can put frames out of order, through no fault of the index. It may be another
      // group's.
      const auto flaw = flaws_.find(0, INT64_MAX);
      if (!found && flaw && is_predicted_) {
        reads_ahead_ = false;
        reset();
        done_ += is_alone ? 1 : 0;
        plan_runs();
        if (std::exchange(is_alone, true)) {
          return {std::nullopt, loss_at(wanted, false, flaw->second)};
        }
        continue;
      }
      if (is_predicted_ && (back > 0 || own == 0)) {
        throw WrongIndex();
      }
      if (back == own && began_at_ == 0 && std::exchange(has_failed_, true)) {
        throw Failure("its frame ", wanted, " is decoded differently each time");
      }
      back = std::min(std::max<std::size_t>(2 * back, 1), own);
      log_step(text_of("going back to frame ", index_.starts[own - back].frame, " for ", wanted,
                       flaw ? ": " + flaw->second : ""));
      start_again(own - back);
    }
  }

  [[nodiscard]] std::optional<double> share_done() const override {
    return tools_ ? tools_->finder.demuxer().share_done() : std::nullopt;
  }

 private:
  enum class State { kIdle, kFeeding, kDraining };

  // They are made together, as the decoder refers to the demuxer's track.
  struct Tools {
    explicit Tools(VideoSeeker& self)
        : finder(self.open_, self.index_, self.may_seek_, self.reading_.watchdog),
          decoder(finder.demuxer().track(), {Decoder::Delay::kAny, !self.is_predicted_},
                  self.reading_, [&self](const Decoder::Flaw& flaw) {
                    self.flaws_.add(packet_of(flaw.pts), flaw.cause);
                  }) {}

    PacketFinder finder;
    ParallelDecoder decoder;
  };

  static std::optional<std::int64_t> packet_of(std::int64_t pts) {
    return pts >= 0 ? std::optional(pts) : std::nullopt;
  }

  // What an open group's decoder complains of may be the want of earlier frames. The older MPEG
  // decoders miss a lost reference, which only the errors of the leading frames may show.
  [[nodiscard]] bool needs_group_before(std::size_t start, const Found& found) const {
    if (start == 0 || !open_starts_.contains(start)) {
      return false;
    }
    const AVCodecID codec = tools_->finder.demuxer().track().codecpar->codec_id;
    return found.damage || (is_predicted_ && is_older_mpeg(codec) &&
                            is_near_gap(index_, index_.starts[start].frame));
  }

  void plan_runs() {
    const std::vector<Run> runs = plan(index_, std::span(frames_).subspan(done_));
    runs_.assign(runs.begin(), runs.end());
    if (reads_ahead_) {
      runs_.back().last_packet = std::ssize(index_.packets) - 1;
    }
    const std::int64_t sent = state_ != State::kIdle ? tools_->finder.number() : 0;
    packets_left_ = 0;
    for (const Run& run : runs_) {
      const std::int64_t first = std::max<std::int64_t>(index_.starts[run.start].packet, sent);
      packets_left_ += std::max<std::int64_t>(run.last_packet + 1 - first, 0);
    }
  }

  void start_again(std::size_t start) {
    reset();
    plan_runs();
    runs_.front().start = start;
    if (!is_predicted_) {  // Its decoder may need any later packet to give a frame.
      runs_.resize(1);
      runs_.front().last_packet = std::ssize(index_.packets) - 1;
    }
  }

  void reset() {
    if (tools_ && state_ != State::kIdle) {
      tools_->decoder.restart();
    }
    state_ = State::kIdle;
    passed_ = last_out_ = -1;
    given_ = 0;
    primer_ = 0;
    holds_frame_ = false;
    expected_.clear();
    lost_.clear();
    incomplete_.clear();
    open_starts_.clear();
    failure_ = nullptr;
    flaws_.clear();
  }

  // None if the frames are not those of the index.
  std::optional<Found> decode_up_to(std::int64_t wanted) {
    while (!lost_.contains(wanted)) {
      if (std::exchange(holds_frame_, false) && last_out_ >= wanted) {
        return last_out_ == wanted ? give(wanted) : std::nullopt;
      }
      if (const auto frame = state_ != State::kIdle ? tools_->decoder.receive() : std::nullopt) {
        if (!take(*frame)) {
          return std::nullopt;
        }
      } else if (state_ != State::kDraining) {
        if (!feed()) {
          return std::nullopt;
        }
      } else if (failure_ || !lose_before(INT64_MAX)) {
        return std::nullopt;
      } else if (!lost_.contains(wanted)) {
        reset();
      }
    }
    passed_ = std::max(passed_, wanted);
    return Found{std::nullopt, damage_of(wanted)};
  }

  // Returns whether it comes in its turn.
  bool take(const Picture& frame) {
    reading_.watchdog.reset();
    const std::int64_t packet =
        packet_of(frame.pts).value_or(last_out_ >= 0 ? index_.frames[last_out_].packet : 0);
    const bool is_further = last_out_ >= 0 && last_out_ + 1 < index_.size() &&
                            index_.frames[last_out_ + 1].packet == packet;
    const std::int64_t number = is_further ? last_out_ + 1 : index_.packets[packet].frame;
    // The frames that lead an open group lack what they refer to.
    const bool leads = began_at_ > 0 && last_out_ < 0 && number < index_.starts[began_at_].frame;
    if (number == Index::kHidden || leads) {
      if (!incomplete_.contains(packet)) {
        flaws_.forget(packet);
      }
      return true;
    }
    if (number <= last_out_ || !lose_before(number)) {
      return false;
    }
    if (!first_ || number == 0) {  // The adapter learns of a turn from the first frame.
      first_ = tools_->decoder.view().without_pixels();
    }
    expected_.erase(number);
    last_out_ = number;
    holds_frame_ = true;
    return true;
  }

  // Frames that should have come by now. Returns whether damage explains each.
  bool lose_before(std::int64_t number) {
    flaws_.place(expected_.empty() ? tools_->finder.number() - 1
                                   : index_.frames[*expected_.begin()].packet);
    while (!expected_.empty() && *expected_.begin() < number) {
      const std::int64_t frame = expected_.extract(expected_.begin()).value();
      const std::int64_t packet = index_.frames[frame].packet;
      const auto flaw = flaws_.find(index_.starts[start_of(index_, frame)].packet,
                                    packet + Flaws::kPacketsInFlight);
      if (!flaw || !is_predicted_) {
        return false;
      }
      flaws_.add(packet, flaw->second);
      lost_.insert(frame);
    }
    return true;
  }

  std::optional<Found> give(std::int64_t number) {
    const Found found{tools_->decoder.view(),
                      is_predicted_ || !index_.damage.empty() ? damage_of(number) : std::nullopt};
    passed_ = std::max(passed_, number);
    const bool is_right = is_predicted_ || found.damage ||
                          checksum_of(*found.frame) == index_.frames[number].checksum;
    return is_right ? std::optional(found) : std::nullopt;
  }

  // A frame is taken to need every packet from its start to its own that others may refer to.
  [[nodiscard]] std::optional<std::string> damage_of(std::int64_t frame) const {
    const Index::Start& start = index_.starts[start_of(index_, frame)];
    const auto flaw =
        flaws_.find(start.packet, last_packet_of(index_, frame), [&](std::int64_t packet) {
          const std::int64_t other = index_.packets[packet].frame;
          const bool is_leading = other >= 0 && other < start.frame && !is_near_gap(index_, other);
          return packet >= index_.frames[frame].packet || incomplete_.contains(packet) ||
                 !(is_disposable_[packet] || is_leading);
        });
    if (!flaw) {
      return std::nullopt;
    }
    const std::int64_t other = index_.packets[flaw->first].frame;
    return loss_at(other >= 0 ? other : frame, false, flaw->second);
  }

  // Returns false if the plan is done.
  bool feed() try {
    while (state_ == State::kFeeding && !runs_.empty() &&
           runs_.front().last_packet < tools_->finder.number()) {
      runs_.pop_front();
    }
    if (state_ == State::kIdle) {
      if (runs_.empty()) {
        return false;
      }
      begin();
      return true;
    }
    const Index::Start* start = runs_.empty() ? nullptr : &index_.starts[runs_.front().start];
    if (start != nullptr && start->packet <= tools_->finder.number()) {
      send_next();
      return true;
    }
    passed_ = std::max(passed_, tools_->finder.end_run(
                                    start != nullptr ? start->packet : std::ssize(index_.packets)));
    // Without a drain the decoders stay busy.
    if (start != nullptr && is_predicted_) {
      go_to(runs_.front().start);
      tools_->decoder.jump();
    } else {
      drain();
    }
    return true;
  } catch (const Failure&) {
    if (state_ != State::kFeeding) {
      throw;
    }
    failure_ = std::current_exception();  // The frames that were read ahead come first.
    drain();
    return true;
  }

  void drain() {
    state_ = State::kDraining;
    tools_->decoder.end();
  }

  // Returns whether a closed group begins there.
  bool go_to(std::size_t start) {
    const bool is_closed = tools_->finder.go_to(start) && (is_predicted_ || start == 0);
    if (!is_closed) {
      open_starts_.insert(start);
    }
    floor_ = index_.starts[start].frame;
    return is_closed;
  }

  // A new decoder first gets the first frame, with which come headers that may not come again.
  void begin() {
    const bool is_new = !tools_ || runs_.front().start == 0;
    if (is_new) {
      tools_.reset();
      tools_ = std::make_unique<Tools>(*this);
    }
    began_at_ = is_new ? 0 : runs_.front().start;
    const bool is_closed = go_to(began_at_);
    state_ = State::kFeeding;
    if (is_new) {
      const bool must_recover =
          !is_closed && tools_->finder.demuxer().track().codecpar->codec_id == AV_CODEC_ID_H264;
      primer_ = std::min(must_recover ? kFramesToRecover : 1, index_.size());
      prime();
    }
  }

  void prime() {
    Run run{0, -1};
    for (std::int64_t frame = 0; frame < primer_; ++frame) {
      run.last_packet = std::max(run.last_packet, last_packet_of(index_, frame));
    }
    if (primer_ > 0) {
      runs_.push_front(run);
    }
  }

  void send_next() {
    const std::int64_t number = tools_->finder.number();
    --packets_left_;
    auto [packet, is_damaged, is_disposable, is_second_field] = tools_->finder.next();
    const std::int64_t frame = index_.packets[number].frame;
    // Where packets may be lost, it is often the frames beside them that show it.
    is_disposable_[number] = is_disposable && !is_near_gap(index_, frame);
    if (is_damaged) {
      incomplete_.insert(number);
      flaws_.add(number, "some of its bytes are missing");
    }
    const bool is_wanted = (frame >= 0 && frame < primer_) ||
                           (reads_ahead_ && frame > frames_.back()) ||
                           std::ranges::binary_search(frames_, frame);
    has_skipped_ =
        is_second_field ? has_skipped_ && is_disposable : is_disposable_[number] && !is_wanted;
    if (has_skipped_) {
      passed_ = std::max(passed_, frame);
      return;
    }
    if (frame >= floor_) {
      expected_.insert(frame);
    }
    packet.data->pts = packet.data->dts = number;
    // A later request may want those behind this one's.
    packet.role =
        is_wanted || frame > frames_.back() ? Packet::Role::kWanted : Packet::Role::kPassed;
    tools_->decoder.expect(packets_wanted());
    tools_->decoder.send(packet);
  }

  // A loop may end at any call, and what was read ahead for it is then decoded in vain.
  [[nodiscard]] std::int64_t packets_wanted() const {
    const std::int64_t left = std::max<std::int64_t>(packets_left_, 1);
    const std::int64_t last = last_packet_of(index_, frames_.back()) + kAheadForAFrame * given_;
    return reads_ahead_ ? std::clamp<std::int64_t>(last - tools_->finder.number(), 0, left) : left;
  }

  OpenDemuxer open_;
  const Index& index_;
  Reading& reading_;
  bool is_predicted_;  // Or the index has each frame's checksum.
  bool may_seek_ = true;
  bool has_failed_ = false;

  std::vector<std::int64_t> frames_;
  std::size_t done_ = 0;
  bool reads_ahead_ = false;
  std::deque<Run> runs_;           // Still to be sent, or to be finished.
  std::int64_t packets_left_ = 0;  // In those, about.

  // The rest is of the pass.
  State state_ = State::kIdle;
  std::size_t began_at_ = 0;
  std::set<std::size_t> open_starts_;  // Where decoding has begun without the group before.
  std::int64_t primer_ = 0;            // So many frames are decoded for the decoder's own sake.
  std::int64_t floor_ = 0;             // Frames before it lack what they refer to.
  std::int64_t passed_ = -1;           // No frame up to it can still come.
  std::int64_t last_out_ = -1;
  std::int64_t given_ = 0;
  bool has_skipped_ = false;
  std::vector<bool> is_disposable_;
  std::set<std::int64_t> expected_;    // Frames that were sent, and have not come out.
  std::set<std::int64_t> lost_;        // To damage.
  std::set<std::int64_t> incomplete_;  // Packets whose hole may have swallowed a reference.
  bool holds_frame_ = false;           // The last that came out has not been given.
  std::exception_ptr failure_;
  Flaws flaws_;
  std::unique_ptr<Tools> tools_;  // Last, as its threads add to the flaws.
};

}  // namespace

std::unique_ptr<Seeker> seek_video(OpenDemuxer open, const Index& index, Reading& reading) {
  return std::make_unique<VideoSeeker>(std::move(open), index, reading);
}

}  // namespace cudagray
