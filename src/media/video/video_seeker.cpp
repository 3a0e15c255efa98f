#include "media/video/video_seeker.hpp"

#include <set>

#include "media/plan.hpp"
#include "media/video/decoder.hpp"
#include "media/video/flaws.hpp"
#include "media/video/frame_adapter.hpp"
#include "media/video/packet_finder.hpp"
#include "media/video/scan.hpp"

namespace cudagray {
namespace {

constexpr std::int64_t kFramesToRecover = 32;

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
    if (frames.front() <= passed_ || (state_ == State::kDraining && !has_read_all)) {
      reset();
    }
    frames_ = std::move(frames);
    done_ = 0;
    reads_ahead_ = reads_ahead;
    runs_ = planned();
    prime();  // The last request may have ended before that did.
  }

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
      // What an open group's decoder complains of may be the want of earlier frames.
      const bool began_here = back == 0 && own > 0 && began_at_ == own;
      if (found && !(found->damage && began_here && !began_closed_)) {
        ++done_;
        return std::move(*found);
      }
      // Damage can put frames out of order, through no fault of the index. It may be another
      // group's.
      const auto flaw = flaws_.find(0, INT64_MAX);
      if (!found && flaw && is_predicted_) {
        reads_ahead_ = false;
        reset();
        done_ += is_alone ? 1 : 0;
        runs_ = planned();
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

  // They are made together, as the last two refer to the demuxer's track.
  struct Tools {
    explicit Tools(VideoSeeker& self)
        : finder(self.open_, self.index_, self.may_seek_, self.reading_.watchdog),
          // Pixels on the GPU could not be checked.
          decoder(finder.demuxer().track(), {Decoder::Delay::kAny, self.is_predicted_},
                  self.reading_,
                  [&self](const Decoder::Flaw& flaw) {
                    self.flaws_.add(self.packet_of(flaw.pts), flaw.cause);
                  }),
          adapter(&finder.demuxer().track()) {}

    PacketFinder finder;
    Decoder decoder;
    FrameAdapter adapter;
  };

  struct Output {
    std::int64_t number;
    AVFrame* frame;
  };

  // The decoder needs times that rise, so each pass over the packets has its own.
  [[nodiscard]] std::int64_t pts_of(std::int64_t packet) const {
    return passes_ * std::ssize(index_.packets) + packet;
  }

  [[nodiscard]] std::optional<std::int64_t> packet_of(std::int64_t pts) const {
    return pts >= 0 ? std::optional(pts % std::ssize(index_.packets)) : std::nullopt;
  }

  [[nodiscard]] std::deque<Run> planned() const {
    std::vector<Run> runs = plan(index_, std::span(frames_).subspan(done_));
    if (reads_ahead_) {
      runs.back().last_packet = std::ssize(index_.packets) - 1;
    }
    return {runs.begin(), runs.end()};
  }

  void start_again(std::size_t start) {
    reset();
    runs_ = planned();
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
    ++passes_;
    passed_ = last_out_ = -1;
    primer_ = 0;
    held_.reset();
    expected_.clear();
    lost_.clear();
    flaws_.clear();
  }

  // None if the frames are not those of the index.
  std::optional<Found> decode_up_to(std::int64_t wanted) {
    while (!lost_.contains(wanted)) {
      if (held_ && held_->number >= wanted) {
        const Output output = *held_;
        held_.reset();
        return output.number == wanted ? give(output) : std::nullopt;
      }
      held_.reset();
      if (AVFrame* frame = state_ != State::kIdle ? tools_->decoder.receive() : nullptr) {
        if (!take(*frame)) {
          return std::nullopt;
        }
      } else if (state_ != State::kDraining) {
        if (!feed()) {
          return std::nullopt;
        }
      } else if (!lose_before(INT64_MAX)) {
        return std::nullopt;
      } else if (!lost_.contains(wanted)) {
        reset();
      }
    }
    passed_ = std::max(passed_, wanted);
    return Found{std::nullopt, damage_of(wanted)};
  }

  // Returns whether it comes in its turn.
  bool take(AVFrame& frame) {
    reading_.watchdog.reset();
    const std::int64_t packet =
        packet_of(frame.pts).value_or(last_out_ >= 0 ? index_.frames[last_out_].packet : 0);
    const bool is_further = last_out_ >= 0 && last_out_ + 1 < index_.size() &&
                            index_.frames[last_out_ + 1].packet == packet;
    const std::int64_t number = is_further ? last_out_ + 1 : index_.packets[packet].frame;
    // The frames that lead an open group lack what they refer to.
    const bool leads = began_at_ > 0 && last_out_ < 0 && number < index_.starts[began_at_].frame;
    if (number == Index::kHidden || leads) {
      flaws_.forget(packet);
      return true;
    }
    if (number <= last_out_ || !lose_before(number)) {
      return false;
    }
    if (!first_ || number == 0) {  // The adapter learns of a turn from the first frame.
      first_ = view_of(frame).without_pixels();
    }
    expected_.erase(number);
    held_ = {last_out_ = number, &frame};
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

  DecodedFrame view_of(AVFrame& frame) {
    return tools_->adapter.view_of(frame, tools_->decoder.coded_format_at(frame.pts));
  }

  std::optional<Found> give(const Output& output) {
    const Found found{view_of(*output.frame), is_predicted_ || !index_.damage.empty()
                                                  ? damage_of(output.number)
                                                  : std::nullopt};
    passed_ = std::max(passed_, output.number);
    const bool is_right = is_predicted_ || found.damage ||
                          checksum_of(*found.frame) == index_.frames[output.number].checksum;
    return is_right ? std::optional(found) : std::nullopt;
  }

  // A frame is taken to need every packet from its start to its own that others may refer to.
  [[nodiscard]] std::optional<std::string> damage_of(std::int64_t frame) const {
    const Index::Start& start = index_.starts[start_of(index_, frame)];
    const auto flaw =
        flaws_.find(start.packet, last_packet_of(index_, frame), [&](std::int64_t packet) {
          const std::int64_t other = index_.packets[packet].frame;
          const bool is_leading = other >= 0 && other < start.frame && !is_near_gap(index_, other);
          return packet >= index_.frames[frame].packet || !(is_disposable_[packet] || is_leading);
        });
    if (!flaw) {
      return std::nullopt;
    }
    const std::int64_t other = index_.packets[flaw->first].frame;
    return loss_at(other >= 0 ? other : frame, false, flaw->second);
  }

  // Returns false if the plan is done.
  bool feed() {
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
    // Without a drain the decoder's threads stay busy, and NVDEC stays open.
    if (start != nullptr && tools_->finder.go_to(runs_.front().start) && is_predicted_) {
      floor_ = start->frame;
    } else {
      tools_->decoder.send(std::nullopt);
      state_ = State::kDraining;
    }
    return true;
  }

  // A new decoder first gets the first frame, with which come headers that may not come again.
  void begin() {
    const bool is_new = !tools_ || runs_.front().start == 0;
    if (is_new) {
      tools_.reset();
      tools_ = std::make_unique<Tools>(*this);
    }
    began_at_ = is_new ? 0 : runs_.front().start;
    began_closed_ = tools_->finder.go_to(began_at_) && (is_predicted_ || is_new);
    floor_ = index_.starts[began_at_].frame;
    state_ = State::kFeeding;
    if (is_new) {
      // Until H.264's decoder has seen that it has recovered, it gives nothing when drained.
      const bool must_recover =
          !began_closed_ && tools_->finder.demuxer().track().codecpar->codec_id == AV_CODEC_ID_H264;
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
    const auto [packet, is_damaged, is_disposable, is_second_field] = tools_->finder.next();
    const std::int64_t frame = index_.packets[number].frame;
    // Where packets may be lost, it is often the frames beside them that show it.
    is_disposable_[number] = is_disposable && !is_near_gap(index_, frame);
    if (is_damaged) {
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
    packet.data->pts = packet.data->dts = pts_of(number);
    tools_->decoder.send(packet);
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
  std::deque<Run> runs_;  // Still to be sent, or to be finished.

  // The rest is of the pass.
  State state_ = State::kIdle;
  std::int64_t passes_ = 0;
  std::size_t began_at_ = 0;
  bool began_closed_ = false;
  std::int64_t primer_ = 0;   // So many frames are decoded for the decoder's own sake.
  std::int64_t floor_ = 0;    // Frames before it lack what they refer to.
  std::int64_t passed_ = -1;  // No frame up to it can still come.
  std::int64_t last_out_ = -1;
  bool has_skipped_ = false;
  std::vector<bool> is_disposable_;
  std::set<std::int64_t> expected_;  // Frames that were sent, and have not come out.
  std::set<std::int64_t> lost_;      // To damage.
  std::optional<Output> held_;       // The last that came out, unless it was given.
  Flaws flaws_;
  std::unique_ptr<Tools> tools_;  // Last, as its threads add to the flaws.
};

}  // namespace

std::unique_ptr<Seeker> seek_video(OpenDemuxer open, const Index& index, Reading& reading) {
  return std::make_unique<VideoSeeker>(std::move(open), index, reading);
}

}  // namespace cudagray
