#include "media/video/video_seeker.hpp"

#include <set>

#include "media/plan.hpp"
#include "media/video/decoder.hpp"
#include "media/video/frame_adapter.hpp"
#include "media/video/indexer.hpp"
#include "media/video/packet_finder.hpp"
#include "media/video/syntax.hpp"

namespace cudagray {
namespace {

using Basis = Index::Basis;
using Group = PacketSyntax::Group;

constexpr int kPacketsToCheckAnOrder = 2;
constexpr std::int64_t kFramesToRecover = 32;
constexpr std::int64_t kPacketsInFlight = 64;

// What has gone wrong since the decoder was last reset, by packet. Any thread may add to it.
class Flaws {
 public:
  void add(std::optional<std::int64_t> packet, const std::string& cause) {
    const std::lock_guard lock(mutex_);
    if (packet) {
      causes_.try_emplace(*packet, cause);
    } else {
      unplaced_ = cause;
    }
  }

  // An error that names no packet mostly repeats one that does.
  void place(std::int64_t oldest_packet) {
    const std::lock_guard lock(mutex_);
    if (unplaced_ && causes_.lower_bound(oldest_packet - kPacketsInFlight) == causes_.end()) {
      causes_[oldest_packet] = *unplaced_;
    }
    unplaced_.reset();
  }

  // The first from `first` to `last` that `counts`.
  [[nodiscard]] std::optional<std::pair<std::int64_t, std::string>> find(
      std::int64_t first, std::int64_t last,
      const std::function<bool(std::int64_t)>& counts) const {
    const std::lock_guard lock(mutex_);
    for (auto flaw = causes_.lower_bound(first); flaw != causes_.upper_bound(last); ++flaw) {
      if (counts(flaw->first)) {
        return *flaw;
      }
    }
    return std::nullopt;
  }

  void forget(std::int64_t packet) {
    const std::lock_guard lock(mutex_);
    causes_.erase(packet);
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    causes_.clear();
    unplaced_.reset();
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::int64_t, std::string> causes_;
  std::optional<std::string> unplaced_;
};

class VideoSeeker final : public Seeker {
 public:
  VideoSeeker(OpenDemuxer open, const Index& index, Reading& reading)
      : open_(std::move(open)),
        index_(index),
        reading_(reading),
        is_predicted_(index.summary.basis != Basis::kFrames),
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
  }

  // Where a frame is in doubt, it goes further back.
  Found next() override {
    const std::int64_t wanted = frames_[done_];
    const std::size_t own = start_of(index_, wanted);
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
      if (is_predicted_ && (back > 0 || own == 0)) {
        throw WrongIndex();
      }
      if (back == own && began_at_ == 0 && std::exchange(has_failed_, true)) {
        throw Failure("its frame ", wanted, " is decoded differently each time");
      }
      back = std::min(std::max<std::size_t>(2 * back, 1), own);
      log_step(text_of("going back to frame ", index_.starts[own - back].frame, " for ", wanted));
      start_again(own - back);
    }
  }

  [[nodiscard]] std::optional<double> share_done() const override {
    return tools_ ? tools_->finder.demuxer().share_done() : std::nullopt;
  }

 private:
  enum class State { kIdle, kFeeding, kDraining };

  // They are made together, as the last three refer to the demuxer's track.
  struct Tools {
    explicit Tools(VideoSeeker& self)
        : finder(self.open_, self.index_, self.may_seek_),
          // Pixels on the GPU could not be checked.
          decoder(finder.demuxer().track(), {Decoder::Delay::kAny, self.is_predicted_},
                  self.reading_,
                  [&self](const Decoder::Flaw& flaw) {
                    self.flaws_.add(self.packet_of(flaw.pts), flaw.cause);
                  }),
          adapter(&finder.demuxer().track()),
          syntax(*finder.demuxer().track().codecpar) {}

    PacketFinder finder;
    Decoder decoder;
    FrameAdapter adapter;
    SyntaxReader syntax;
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
        return held_->number == wanted ? give(*std::exchange(held_, std::nullopt)) : std::nullopt;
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
    if (number == Index::kHidden || (number < floor_ && began_at_ > 0 && last_out_ < 0)) {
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
                                    packet + kPacketsInFlight, [](std::int64_t) { return true; });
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
          const bool is_leading = other >= 0 && other < start.frame;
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
    check_order_ahead();
    // Without a drain the decoder's threads stay busy, and NVDEC stays open.
    if (start != nullptr && go_to(runs_.front().start)) {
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
    began_closed_ = go_to(began_at_);
    floor_ = index_.starts[began_at_].frame;
    state_ = State::kFeeding;
    if (is_new) {
      // Until H.264's decoder has seen that it has recovered, it gives nothing when drained.
      const bool must_recover =
          !began_closed_ && tools_->finder.demuxer().track().codecpar->codec_id == AV_CODEC_ID_H264;
      runs_.push_front({0, 0});
      for (; primer_ < std::min(must_recover ? kFramesToRecover : 1, index_.size()); ++primer_) {
        runs_.front().last_packet =
            std::max(runs_.front().last_packet, last_packet_of(index_, primer_));
      }
    }
  }

  // Returns whether a closed group begins there, which a decoder can take in its stride.
  bool go_to(std::size_t start) {
    if (start > 0) {
      tools_->finder.go_to(start);
    }
    previous_.reset();
    is_at_entry_ = start > 0;
    const PacketSyntax syntax = tools_->syntax.read(tools_->finder.peek());
    return syntax.group == Group::kClosed && !syntax.drops_waiting && (is_predicted_ || start == 0);
  }

  void send_next() {
    reading_.watchdog.reset();
    const std::int64_t number = tools_->finder.number();
    const Packet packet = tools_->finder.next();
    const std::int64_t frame = index_.packets[number].frame;
    const bool is_damaged =
        std::ranges::binary_search(index_.damaged_packets, number) ||
        has_hole(*packet.data, tools_->finder.demuxer().track().codecpar->codec_id);
    is_disposable_[number] =
        is_predicted_ && read_syntax(number, *packet.data, is_damaged).is_disposable;
    if (is_damaged) {
      is_disposable_[number] = false;
      flaws_.add(number, "some of its bytes are missing");
    }
    const bool is_wanted = (frame >= 0 && frame < primer_) ||
                           (reads_ahead_ && frame > frames_.back()) ||
                           std::ranges::binary_search(frames_, frame);
    // A second field goes with the first.
    has_skipped_ = is_disposable_[number] && (frame == Index::kNoFrame ? has_skipped_ : !is_wanted);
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

  // A table has only vouched for what is read here.
  PacketSyntax read_syntax(std::int64_t number, const AVPacket& packet, bool is_damaged) {
    const PacketSyntax syntax = tools_->syntax.read(packet);
    const bool is_entry = std::exchange(is_at_entry_, false);
    const std::int64_t frame = index_.packets[number].frame;
    const auto previous = std::exchange(previous_, std::nullopt);
    if (index_.summary.basis != Basis::kTable || syntax.is_unreadable || is_damaged ||
        frame == Index::kNoFrame) {
      return syntax;
    }
    const Index::Headers& first = index_.summary.headers;
    const bool has_parameters = syntax.headers.parameters != 0;
    const bool can_begin =
        !is_entry || (syntax.group != Group::kNone && has_parameters == (first.parameters != 0));
    const bool is_in_order =
        !previous || frame < 0 || (syntax.order > previous->first) == (frame > previous->second);
    if (!can_begin || !is_in_order || syntax.is_irregular || syntax.pictures != 1 ||
        syntax.field != PacketSyntax::Field::kNone ||
        differs(syntax.headers.sequence, first.sequence) ||
        differs(syntax.headers.orientation, first.orientation) ||
        (first.parameters == 0 && differs(syntax.headers.parameters, 0))) {
      throw WrongIndex();
    }
    previous_ = frame >= 0 ? std::optional(std::pair(syntax.order, frame)) : std::nullopt;
    return syntax;
  }

  // A table without display times would not show that the next packets are shown sooner.
  void check_order_ahead() {
    PacketFinder& finder = tools_->finder;
    const std::int64_t end =
        runs_.empty() ? std::ssize(index_.packets) : index_.starts[runs_.front().start].packet;
    for (int count = 0;
         index_.summary.basis == Basis::kTable && count < kPacketsToCheckAnOrder &&
         finder.number() < end && !is_intra_only(finder.demuxer().track().codecpar->codec_id);
         ++count) {
      const std::int64_t number = finder.number();
      const AVPacket& packet = *finder.next().data;
      read_syntax(number, packet, has_hole(packet, finder.demuxer().track().codecpar->codec_id));
      passed_ = std::max<std::int64_t>(passed_, index_.packets[number].frame);
    }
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

  // The rest is of the pass since the decoder was last reset, in which frames rise.
  State state_ = State::kIdle;
  std::int64_t passes_ = 0;
  std::size_t began_at_ = 0;
  bool began_closed_ = false;
  std::int64_t primer_ = 0;   // So many frames are decoded for the decoder's own sake.
  std::int64_t floor_ = 0;    // Frames before it lack what they refer to.
  std::int64_t passed_ = -1;  // No frame up to it can still come.
  std::int64_t last_out_ = -1;
  bool is_at_entry_ = false;  // The next packet is the first behind a jump.
  std::optional<std::pair<std::int64_t, std::int64_t>> previous_;  // A packet's order and frame.
  bool has_skipped_ = false;
  std::vector<bool> is_disposable_;
  std::set<std::int64_t> expected_;
  std::set<std::int64_t> lost_;
  std::optional<Output> held_;
  Flaws flaws_;
  std::unique_ptr<Tools> tools_;  // Last, as its threads add to the flaws.
};

}  // namespace

std::unique_ptr<Seeker> seek_video(OpenDemuxer open, const Index& index, Reading& reading) {
  return std::make_unique<VideoSeeker>(std::move(open), index, reading);
}

}  // namespace cudagray
