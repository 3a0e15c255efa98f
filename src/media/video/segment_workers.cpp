#include "media/video/segment_workers.hpp"

#include "media/video/device_frames.hpp"
#include "media/video/frame_adapter.hpp"

namespace cudagray {

using decoder_pool::Presence;

struct SegmentWorkers::Job {
  enum class State { kWaiting, kClaimed, kDone, kGivenUp };

  [[nodiscard]] bool has_ended() const { return state >= State::kDone; }

  std::shared_ptr<const Segment> segment;
  std::int64_t packets_left;
  State state;
  std::deque<Output> outputs;
};

struct SegmentWorkers::Converter {
  Converter(const ReadOptions& options, const Device& device)
      : reading{.options = options, .cores = 1, .device = device}, converter(reading) {}

  Reading reading;
  GrayConverter converter;
};

// It goes from one segment to the next without a drain, so it may owe frames to several.
class SegmentWorkers::Worker {
 public:
  Worker(SegmentWorkers& all, Job& first, const Allowance& allowance, Decoder::Use use,
         std::shared_ptr<Decoder> idle)
      : all_(all),
        device_(allowance.device),
        use_(std::move(use)),
        claim_(allowance.claim),
        decoder_(std::move(idle)),
        is_opening_(!decoder_ && use_.nvdec),
        adapter_(all.track_, all.first_.turn),
        thread_(&Worker::run, this, &first) {}

  [[nodiscard]] bool has_ended() const { return has_ended_; }

 private:
  struct Debt {
    Job* job;
    std::deque<const Segment::Item*> frames;  // Still to come, in that order.
  };
  struct Stop {};
  struct Refused {};

  void run(Job* first) noexcept {
    const Presence presence;
    Job::State rest = Job::State::kDone;
    try {
      const Claim::Use use(claim_);
      work(first);
      all_.supply_.give_back(std::move(decoder_));
    } catch (const Stop&) {
      rest = Job::State::kGivenUp;
      if (decoder_ && !Presence::is_exiting()) {
        all_.supply_.give_back(std::move(decoder_));
      }
    } catch (const Refused&) {
      rest = Job::State::kWaiting;
    } catch (const std::exception&) {
      rest = Job::State::kGivenUp;
    }
    decoder_.reset();
    end(rest);
  }

  void work(Job* job) {
    owe(*job);
    check();
    open();
    for (bool is_new = true; job != nullptr; is_new = false) {
      if (job->segment->is_open) {
        if (!is_new) {
          drain(1);
        }
        decoder_->restart();
      }
      for (const Segment::Item& item : job->segment->items) {
        check();
        decoder_->send(item.packet());
        collect();
      }
      job = claim_next();
    }
    drain(0);
  }

  void open() {
    {
      const std::lock_guard lock(all_.mutex_);
      if (!all_.converters_.empty()) {
        converter_ = std::move(all_.converters_.back());
        all_.converters_.pop_back();
      }
    }
    if (!converter_ || converter_->reading.device.context != device_.context) {
      converter_ = std::make_unique<Converter>(all_.options_, device_);
    }
    decoder_ = decoder_ ? decoder_ : all_.supply_.open(use_, true);
    if (use_.nvdec && !decoder_->is_on_nvdec()) {
      throw Refused();
    }
    // Far from the track's start, where some errors are excused.
    decoder_->report_to([this](const Decoder::Flaw&) { has_flaw_ = true; }, INT32_MAX);
    const std::lock_guard lock(all_.mutex_);
    all_.is_opening_ &= !std::exchange(is_opening_, false);
  }

  Job* claim_next() {
    std::unique_lock lock(all_.mutex_);
    Job* job = all_.claim_job(use_);
    lock.unlock();
    if (job != nullptr) {
      owe(*job);
    }
    return job;
  }

  void owe(Job& job) {
    Debt& debt = debts_.emplace_back(Debt{&job, {}});
    for (const Segment::Item& item : job.segment->items) {
      if (item.gives_frame) {
        debt.frames.push_back(&item);
      }
    }
    std::ranges::sort(debt.frames, {}, &Segment::Item::order);
  }

  void check() const {
    if (all_.is_stopping_ || Presence::is_exiting()) {
      throw Stop();
    }
    if (has_flaw_) {
      throw Failure("a flaw");
    }
  }

  // So many debts are of segments that have not been sent.
  void drain(std::size_t unsent) {
    decoder_->send(std::nullopt);
    collect();
    check();
    const auto is_paid = [](const Debt& debt) { return debt.frames.empty(); };
    if (!std::all_of(debts_.begin(), debts_.end() - std::ptrdiff_t(unsent), is_paid)) {
      throw Failure("a frame is missing");
    }
    while (unsent > 0 && debts_.size() > unsent) {
      settle();
    }
  }

  void collect() {
    while (AVFrame* frame = decoder_->receive()) {
      check();
      // A later segment's frame shows that no flaw of an earlier one is still to come.
      while (debts_.size() > 1 && debts_.front().frames.empty()) {
        settle();
      }
      Debt& debt = debts_.front();
      if (debt.frames.empty() || debt.frames.front()->data->pts != frame->pts) {
        throw Failure("a frame is out of turn");
      }
      const bool is_wanted = debt.frames.front()->role == Packet::Role::kWanted;
      debt.frames.pop_front();
      Output output{Picture::of(*frame), is_wanted ? gray_of(*frame) : DecodedFrame{}};
      const std::lock_guard lock(all_.mutex_);
      --debt.job->packets_left;
      debt.job->outputs.push_back(std::move(output));
      if (debt.job == &all_.jobs_.front()) {
        all_.has_news_.notify_one();
      }
    }
  }

  DecodedFrame gray_of(AVFrame& frame) {
    const DecodedFrame decoded = adapter_.view_of(frame, decoder_->coded_format_at(frame.pts));
    return converter_->converter.finished(decoded, all_.first_,
                                          all_.take_frame(converter_->reading.gpu.get()));
  }

  void settle() {
    const std::lock_guard lock(all_.mutex_);
    debts_.front().job->state = Job::State::kDone;
    debts_.pop_front();
    all_.has_news_.notify_one();
  }

  // Only now are the last segments done, so that whoever goes on finds the decoder idle.
  void end(Job::State rest) {
    const std::lock_guard lock(all_.mutex_);
    for (const Debt& debt : debts_) {
      debt.job->state = rest;
    }
    if (converter_) {
      all_.converters_.push_back(std::move(converter_));
    }
    all_.is_opening_ &= !is_opening_;
    all_.threads_ -= use_.threads;
    --all_.at_work_;
    if (rest == Job::State::kWaiting) {
      all_.refused_at_ = all_.at_work_;
    }
    has_ended_ = true;
    all_.has_news_.notify_one();
  }

  SegmentWorkers& all_;
  Device device_;
  Decoder::Use use_;
  Claim& claim_;
  std::atomic<bool> has_flaw_ = false;
  std::shared_ptr<Decoder> decoder_;
  bool is_opening_;
  FrameAdapter adapter_;
  std::unique_ptr<Converter> converter_;
  std::deque<Debt> debts_;
  std::atomic<bool> has_ended_ = false;
  std::jthread thread_;  // Last, so that it is joined first.
};

SegmentWorkers::SegmentWorkers(AVStream& track, const DecoderSupply& supply,
                               const ReadOptions& options, const DecodedFrame& first)
    : track_(track),
      supply_(supply),
      options_(options),
      first_(first),
      shape_(gray_shape_of(first, options)) {
  options_.n_threads = 1;
  options_.warn = [](const std::string&) {};
}

SegmentWorkers::~SegmentWorkers() { stop(); }

void SegmentWorkers::stop() {
  is_stopping_ = true;
  workers_.clear();
  jobs_.clear();
  is_stopping_ = false;
}

void SegmentWorkers::add(std::shared_ptr<const Segment> segment) {
  const std::lock_guard lock(mutex_);
  const std::int64_t packets = std::ssize(segment->items);
  jobs_.push_back({std::move(segment), packets, Job::State::kWaiting, {}});
}

int SegmentWorkers::threads_for(const Job& job) const {
  std::int64_t left = more_;
  for (const Job& any : jobs_) {
    left += any.has_ended() ? 0 : any.packets_left;
  }
  return room_.threads_for(job.segment->bytes(shape_.bytes()), job.packets_left, job.segment->end,
                           left);
}

int SegmentWorkers::most_at_work() const {
  const auto waiting = int(std::ranges::count(jobs_, Job::State::kWaiting, &Job::state));
  return room_.decoders_for(more_ == 0 ? std::optional(at_work_ + waiting) : std::nullopt);
}

// For a worker that has sent its last: the oldest that is waiting, if such a decoder suits that.
SegmentWorkers::Job* SegmentWorkers::claim_job(const Decoder::Use& use) {
  const auto job = std::ranges::find(jobs_, Job::State::kWaiting, &Job::state);
  if (job == jobs_.end() || at_work_ > most_at_work() || use.nvdec.has_value() != room_.is_nvdec ||
      use.threads != threads_for(*job)) {
    return nullptr;
  }
  job->state = Job::State::kClaimed;
  return &*job;
}

// NVDEC opens one decoder at a time, and a segment that waited for that would hold up the others.
void SegmentWorkers::start(const Allowance& allowance) {
  std::erase_if(workers_, std::mem_fn(&Worker::has_ended));
  const std::lock_guard lock(mutex_);
  room_ = allowance.room;
  more_ = allowance.more;
  const int most = most_at_work();
  for (Job& job : jobs_) {
    if (job.state != Job::State::kWaiting || at_work_ >= most) {
      continue;
    }
    const Decoder::Use use{Decoder::Delay::kAny, threads_for(job),
                           room_.is_nvdec ? std::optional(allowance.device.context) : std::nullopt};
    if (threads_ + use.threads > allowance.threads) {
      return;
    }
    std::shared_ptr<Decoder> idle = supply_.take_idle(use);
    const bool opens = !idle && room_.is_nvdec;
    if (opens && (is_opening_ || refused_at_ || !allowance.may_open(at_work_))) {
      return;
    }
    converters_.reserve(converters_.size() + at_work_ + 1);  // A worker's end cannot fail.
    try {
      workers_.emplace_back(*this, job, allowance, use, std::move(idle));
    } catch (const std::system_error&) {
      return;  // The process may have no more threads.
    }
    job.state = Job::State::kClaimed;
    is_opening_ |= opens;
    threads_ += use.threads;
    log_step(text_of("starting worker ", ++at_work_, ", threads: ", use.threads));
  }
}

SegmentWorkers::Status SegmentWorkers::take(Output& output, Clock::duration timeout) {
  output = {};
  std::unique_lock lock(mutex_);
  Job& job = jobs_.front();
  if (job.outputs.empty() && !job.has_ended() && timeout > Clock::duration()) {
    if (at_work_ == 0) {
      jobs_.pop_front();
      return Status::kUnclaimed;
    }
    has_news_.wait_for(lock, timeout);
  }
  if (!job.outputs.empty()) {
    output = std::move(job.outputs.front());
    job.outputs.pop_front();
    return Status::kFrame;
  }
  if (!job.has_ended()) {
    return Status::kNotYet;
  }
  const Job::State state = job.state;
  jobs_.pop_front();
  return state == Job::State::kDone ? Status::kDone : Status::kGivenUp;
}

std::optional<int> SegmentWorkers::take_refusal() {
  const std::lock_guard lock(mutex_);
  return std::exchange(refused_at_, std::nullopt);
}

// The kernel writes rows fastest that start on multiples of four pixels.
Frame SegmentWorkers::take_frame(Gpu* gpu) {
  const std::ptrdiff_t stride = stride_for(shape_, gpu != nullptr);
  const std::size_t size = stride * shape_.height;
  FramePool::Block block;
  if (gpu != nullptr) {
    block = take_device_frame(*gpu, options_.device_id.value_or(0), size);
  } else {
    const std::lock_guard lock(mutex_);
    block = frames_.take(size, [&]() -> FramePool::Block {
      return std::make_unique_for_overwrite<std::uint8_t[]>(size);
    });
  }
  auto* const data = static_cast<std::uint8_t*>(block.get());
  return {{data, stride, shape_}, options_.device_id, {}, 1, std::move(block)};
}

}  // namespace cudagray
