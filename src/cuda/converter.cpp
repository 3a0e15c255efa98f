// Upload, kernel and download, band by band, then a sync. The main stream uploads without a pause,
// while the side stream converts and downloads the bands that have arrived.
#include "core/frame_converter.hpp"

#include <optional>

#include "core/row_pass.hpp"
#include "cpu/rows.hpp"
#include "cuda/call.hpp"
#include "cuda/kernel.hpp"
#include "cuda/pointers.hpp"
#include "cuda/stage_timer.hpp"
#include "cuda/staging.hpp"
#include "cuda/trace.hpp"
#include "cuda/transfer.hpp"
#include "cuda/transfer_plan.hpp"
#include "cuda/waiter.hpp"

namespace cudagray {
namespace {

std::size_t staging_bytes(const ImageSpec& side) { return side.on_host() ? side.bytes() : 0; }

class CudaConverter final : public FrameConverter {
 public:
  CudaConverter(const Conversion& conversion, const Context& context, const Policy& policy,
                std::atomic<std::uint64_t>& allocations)
      : context_(context),
        task_(policy.threads),
        most_staged_bytes_(std::max(staging_bytes(conversion.in), staging_bytes(conversion.out))),
        one_band_{{0, conversion.out.height}},
        pinned_bands_(pinned_bands(conversion)),
        staged_bands_(even_bands(conversion)),
        staging_(conversion, context, policy, allocations),
        main_stream_(make_stream_for(conversion, context, policy)),
        side_stream_(make_stream_for(conversion, context, policy)),
        uploaded_(make_event(context_, cudaEventDisableTiming)),
        waiter_(context_),
        timer_(context_, 3 * std::max(pinned_bands_.size(), staged_bands_.size())) {
    while (downloaded_.size() < staged_bands_.size()) {
      downloaded_.push_back(make_event(context_, cudaEventDisableTiming));
    }
  }

  Route convert(const Conversion& asked, const InputImage& whole, const OutputImage& out,
                int pad_to, FrameTimes* times) override {
    // On the device, a crop keeps its frame, whose rows are aligned.
    const Operand source =
        asked.in.on_host() ? part_to_upload({asked, whole}) : Operand{asked, whole};
    const Conversion& conversion = source.conversion;
    const InputImage& in = source.in;
    const TraceRange range("frame");
    const ContextScope scope(context_);
    const PcieShare share(context_.device_id, conversion.in.on_host() ? conversion.in.bytes() : 0);
    const Frame frame = frame_of(conversion, in, out.planes[0], share.is_busy(),
                                 !asked.crops() || is_worth_bands(conversion));
    timer_.reset(times != nullptr);
    try {
      // One core fills memory more slowly than PCIe does.
      const bool gpu_fills =
          !conversion.out.on_host() || std::ranges::all_of(out.chroma(), is_pinned);
      if (gpu_fills) {
        queue_neutral_chroma(out, frame.bands.size() > 1 ? side_stream_ : main_stream_);
      }
      queue_bands(frame, in);
      // Here, the CPU's part hides behind the GPU's.
      clear_padding(out, out.planes[0].rows(), pad_to);
      if (!gpu_fills) {
        fill_chroma(out, out.planes[0].rows());
      }
      if (frame.staged_out) {
        unstage(frame, out.planes[0]);
      }
      wait(frame);
    } catch (...) {
      // The caller is about to unmap both frames. The first failure is the one worth reporting.
      cudaStreamSynchronize(main_stream_.get());
      cudaStreamSynchronize(side_stream_.get());
      throw;
    }
    if (times != nullptr) {
      *times = timer_.read();
    }
    return Route::kGpu;
  }

  void wait_for(void* stream) override {
    const ContextScope scope(context_);
    waiter_.expect(kGpuLatency);
    waiter_.wait(static_cast<cudaStream_t>(stream));
  }

  void keep_helpers() override { task_.keep_helpers(task_.threads_for(most_staged_bytes_) - 1); }

  std::string pinning_failure() const override { return staging_.pinning_failure(); }

 private:
  // The planes are the ones that CUDA sees, which may be staging frames.
  struct Frame {
    const Conversion& conversion;
    InputImage in;
    OutputPlane out;
    const Bands& uploads;  // By the share of the output's rows that each stands for.
    const Bands& bands;    // The same, or just one if the output's rows come in another order.
    bool staged_in;
    bool staged_out;
    Clock::duration spin_time;
  };

  Frame frame_of(const Conversion& conversion, const InputImage& in, OutputPlane out,
                 bool pcie_is_busy, bool has_bands) const {
    const bool staged_in = staging_.input().has_pinned() && !std::ranges::all_of(in, is_pinned);
    const bool staged_out = staging_.output().has_pinned() && !is_pinned(out);
    const Bands& unstaged = pcie_is_busy ? one_band_ : pinned_bands_;
    const Bands& uploads = !has_bands                ? one_band_
                           : staged_in || staged_out ? staged_bands_
                                                     : unstaged;
    const Bands& bands = conversion.keeps_rows() ? uploads : one_band_;
    const InputImage pinned = staging_.input().pinned;
    return {.conversion = conversion,
            .in = staged_in ? pinned.cropped(all_of(conversion.in.extent())) : in,
            .out = staged_out ? staging_.output().pinned.planes[0] : out,
            .uploads = staged_in ? uploads : bands,
            .bands = bands,
            .staged_in = staged_in,
            .staged_out = staged_out,
            // Behind other frames' uploads, the wait is long from the start.
            .spin_time = pcie_is_busy ? Clock::duration() : expected_gpu_time(conversion)};
  }

  // Threads fill the pinned frame from the top while its first bands upload.
  void queue_bands(const Frame& frame, const InputImage& in) {
    const auto stage = [&](RowRange rows, int /*thread*/) {
      const TraceRange range("stage input");
      for (int plane = 0; plane < in.count; ++plane) {
        copy_rows(in.planes[plane].part(rows), staging_.input().pinned.planes[plane].part(rows));
      }
    };
    std::optional<RowPass> pass;
    if (frame.staged_in) {
      pass.emplace(task_, in.planes[0].rows(), in.planes[0].shape.row_bytes() * in.count,
                   std::cref(stage));
    }
    // Bands may need the same rows, which only the first of them uploads.
    RowRange new_rows{0, 0};
    const Conversion& conversion = frame.conversion;
    const std::size_t without_a_band = frame.uploads.size() - frame.bands.size();
    for (std::size_t index = 0; index < frame.uploads.size(); ++index) {
      const auto end = static_cast<int>(divide_up(
          1UL * frame.uploads[index].end * conversion.scaled().height, conversion.out.height));
      new_rows = {new_rows.end, conversion.input_rows({0, end}).end};
      if (pass) {
        pass->finish_to(new_rows.end);
      }
      if (index < without_a_band) {
        queue_upload(frame.in, new_rows);
      } else {
        queue_band(frame, index - without_a_band, new_rows);
      }
    }
  }

  // For a band's kernel and download. The last holds up no upload, and needs no change of stream.
  cudaStream_t stream_for(const Frame& frame, std::size_t band) const {
    const bool holds_up_uploads = frame.conversion.in.on_host() && band + 1 < frame.bands.size();
    return (holds_up_uploads ? side_stream_ : main_stream_).get();
  }

  void queue_band(const Frame& frame, std::size_t band, RowRange new_rows) {
    const TraceRange range("queue band");
    const RowRange rows = frame.bands[band];
    InputImage in = frame.in;
    cudaStream_t stream = stream_for(frame, band);

    // Always a copy: a kernel that reads the host's frame itself is slower on all but small ones.
    if (frame.conversion.in.on_host()) {
      in = queue_upload(in, new_rows);
      if (stream != main_stream_.get()) {
        record(uploaded_, main_stream_.get());
        check(cudaStreamWaitEvent(stream, uploaded_.get()), "cudaStreamWaitEvent");
      }
    }

    // A timed frame always has a download, so that there is one to time.
    const bool in_place =
        !frame.conversion.out.on_host() ||
        (staging_.output().has_pinned() && has_fast_alignment(in, frame.out) &&
         frame.out.part(rows).shape.bytes() <= most_bytes_written_to_host(frame.conversion) &&
         !timer_.is_on());
    const OutputPlane gray =
        in_place ? frame.out : directed_as(frame.out, staging_.output().device.planes[0]);
    timer_.begin(&FrameTimes::kernel, stream);
    const RowRange scaled = frame.bands.size() > 1 ? rows : frame.conversion.scaled_rows();
    check(launch_kernel(frame.conversion, in, gray, scaled, stream), "cudaLaunchKernelEx");
    timer_.end(stream);
    if (!in_place) {
      timer_.begin(&FrameTimes::download, stream);
      queue_copy(gray.part(rows), frame.out.part(rows), cudaMemcpyDeviceToHost, stream);
      timer_.end(stream);
    }
    if (frame.staged_out) {
      record(downloaded_[band], stream);
    }
  }

  // Returns the device's frame.
  InputImage queue_upload(InputImage in, RowRange rows) {
    timer_.begin(&FrameTimes::upload, main_stream_.get());
    for (int index = 0; index < in.count; ++index) {
      InputPlane& plane = in.planes[index];
      const OutputPlane uploaded = directed_as(plane, staging_.input().device.planes[index]);
      if (rows.count() > 0) {
        queue_copy(plane.part(rows), uploaded.part(rows), cudaMemcpyHostToDevice,
                   main_stream_.get());
      }
      plane = uploaded.cropped(all_of(plane.shape.extent()));
    }
    timer_.end(main_stream_.get());
    return in;
  }

  // Takes all the bands that have arrived in one pass, so that helpers are woken seldom.
  void unstage(const Frame& frame, OutputPlane out) {
    const auto copy = [&](RowRange rows, int /*thread*/) {
      const TraceRange range("stage output");
      copy_rows(frame.out.part(rows), out.part(rows));
    };
    for (std::size_t band = 0; band < frame.bands.size();) {
      waiter_.expect(frame.spin_time);
      waiter_.wait(downloaded_[band], stream_for(frame, band));
      RowRange rows = frame.bands[band++];
      while (band < frame.bands.size() && has_happened(downloaded_[band])) {
        rows.end = frame.bands[band++].end;
      }
      RowPass(task_, rows, out.shape.row_bytes(), std::cref(copy)).finish_to(rows.end);
    }
  }

  void wait(const Frame& frame) {
    const TraceRange range("wait");
    waiter_.expect(frame.spin_time);
    if (frame.bands.size() > 1) {
      waiter_.wait(side_stream_.get());
    }
    waiter_.wait(main_stream_.get());
  }

  Context context_;
  ParallelTask task_;
  std::size_t most_staged_bytes_;
  Bands one_band_;
  Bands pinned_bands_;
  Bands staged_bands_;
  Staging staging_;
  Stream main_stream_;
  Stream side_stream_;
  Event uploaded_;
  Waiter waiter_;
  std::vector<Event> downloaded_;
  StageTimer timer_;
};

void launch_in(const Context& context, const auto& launch) try {
  std::optional<ContextScope> scope;  // Seldom needed, and a small frame's launch would feel it.
  if (context.handle == nullptr || context.handle != ContextScope::current()) {
    scope.emplace(context);
  }
  check(launch(), "cudaLaunchKernelEx");
} catch (const std::runtime_error&) {
  open_gpu(context);  // Too slow to ask first, but it explains an unsuitable build.
  throw;
}

}  // namespace

std::unique_ptr<FrameConverter> make_cuda_converter(const Conversion& conversion,
                                                    const Context& context, const Policy& policy,
                                                    std::atomic<std::uint64_t>& allocations) {
  return std::make_unique<CudaConverter>(conversion, context, policy, allocations);
}

void queue_conversion(const Conversion& conversion, const InputImage& in, OutputPlane out,
                      const Context& context, void* stream) {
  launch_in(context, [&] {
    return launch_kernel(conversion, in, out, conversion.scaled_rows(),
                         static_cast<cudaStream_t>(stream));
  });
}

void queue_boxes(const BoxJob& job, const Context& context, void* stream) {
  launch_in(context, [&] { return launch_boxes(job, static_cast<cudaStream_t>(stream)); });
}

}  // namespace cudagray
