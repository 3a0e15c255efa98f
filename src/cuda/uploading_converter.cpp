// Threads convert into a pinned grey frame from the top, while its first bands upload.
#include "cuda/uploading_converter.hpp"

#include "cpu/converter.hpp"
#include "cuda/stage_timer.hpp"
#include "cuda/trace.hpp"
#include "cuda/transfer.hpp"
#include "cuda/transfer_plan.hpp"
#include "cuda/waiter.hpp"

namespace cudagray {
namespace {

class UploadingConverter final : public FrameConverter {
 public:
  UploadingConverter(const Conversion& conversion, const Context& context, const Policy& policy)
      : context_(context),
        cpu_(conversion, policy),
        bands_(gray_bands(conversion)),
        stream_(make_stream_for(conversion, context, policy)),
        waiter_(context_),
        timer_(context_, bands_.size()) {
    const PlaneShape shape = conversion.out.shape();
    const std::size_t stride = round_up(shape.row_bytes(), 64);
    try {
      memory_ = allocate_pinned(context_, stride * shape.height);
    } catch (const std::runtime_error& error) {
      pinning_failure_ = error.what();  // The driver can copy pageable memory itself, more slowly.
      memory_ = std::make_unique<std::uint8_t[]>(stride * shape.height);
    }
    gray_ = {static_cast<std::uint8_t*>(memory_.get()), static_cast<std::ptrdiff_t>(stride), shape};
  }

  Route convert(const Conversion& conversion, const InputImage& in, const OutputImage& out,
                int /*pad_to*/, FrameTimes* times) override {
    const TraceRange range("frame");
    const ContextScope scope(context_);
    const OutputPlane gray = directed_as(out.planes[0], gray_);
    const auto upload = [&](RowRange band) {
      const TraceRange range("queue band");
      timer_.begin(&FrameTimes::upload, stream_.get());
      queue_copy(gray.part(band), out.planes[0].part(band), cudaMemcpyHostToDevice, stream_.get());
      timer_.end(stream_.get());
    };
    timer_.reset(times != nullptr);
    const Clock::time_point start = Clock::now();
    Clock::time_point converted;
    try {
      queue_neutral_chroma(out, stream_);
      const RowRange all = gray.rows();
      cpu_.convert_bands(conversion, in, {{gray}}, 1,
                         conversion.keeps_rows() ? bands_ : std::span(&all, 1), std::cref(upload));
      converted = Clock::now();
      const TraceRange range("wait");
      waiter_.expect(kGpuLatency + time_to_move(gray_.shape.bytes(), Location::kHost));
      waiter_.wait(stream_.get());
    } catch (...) {
      cudaStreamSynchronize(stream_.get());  // The caller is about to unmap the output.
      throw;
    }
    if (times != nullptr) {
      *times = timer_.read();
      times->kernel = converted - start;
    }
    return Route::kCpuThenUpload;
  }

  void keep_helpers() override { cpu_.keep_helpers(); }

  [[nodiscard]] std::string pinning_failure() const override { return pinning_failure_; }

 private:
  Context context_;
  CpuConverter cpu_;
  Bands bands_;
  Stream stream_;
  Waiter waiter_;
  StageTimer timer_;
  std::shared_ptr<void> memory_;
  std::string pinning_failure_;
  OutputPlane gray_{};
};

}  // namespace

std::unique_ptr<FrameConverter> make_uploading_converter(const Conversion& conversion,
                                                         const Context& context,
                                                         const Policy& policy) {
  return std::make_unique<UploadingConverter>(conversion, context, policy);
}

}  // namespace cudagray
