#include "cuda/cuda_converter.hpp"

#include <algorithm>
#include <optional>

#include "core/padding.hpp"
#include "core/row_pass.hpp"
#include "cpu/copy_rows.hpp"
#include "cuda/context_scope.hpp"
#include "cuda/error.hpp"
#include "cuda/gray_kernel.hpp"
#include "cuda/link_share.hpp"
#include "cuda/trace.hpp"

namespace cudagray {
namespace {

// Up to this, the kernel writes to the host sooner than a separate download would.
constexpr std::size_t kMostBytesWrittenToHost = 1'000'000;

// With this much ahead on the link, and twice its own size, a frame mostly waits for its turn.
constexpr std::size_t kBusyLinkBytes = 8'000'000;

bool is_host_to_host(const Route& route) {
  return route.from == Location::kHost && route.to == Location::kHost;
}

// Others may have queued work on a device frame in the default stream, and a blocking stream runs
// after that. Host frames have no reason to wait for it.
unsigned stream_flags_for(const Route& route) {
  return is_host_to_host(route) ? cudaStreamNonBlocking : cudaStreamDefault;
}

// What crosses the link sets the pace: the input if it does, or else the output.
FrameShape paced_by(const Route& route) {
  return route.from == Location::kHost ? route.shape : route.shape.gray();
}

// A copy cannot flip rows, so a device frame takes the direction of the host frame that it mirrors,
// and the kernel does the flipping.
OutputPlane directed_as(InputPlane host, OutputPlane device, int height) {
  return host.stride < 0 ? device.flipped(height) : device;
}

bool has_happened(const Event& event) {
  const cudaError_t status = cudaEventQuery(event.get());
  if (status != cudaErrorNotReady) {
    check(status, "cudaEventQuery");
  }
  return status == cudaSuccess;
}

}  // namespace

// One frame's way. The planes are the ones that CUDA sees, which may be staging frames.
struct CudaConverter::Frame {
  InputPlane in;
  OutputPlane out;
  Formula formula;
  const Bands& bands;
  bool staged_in;
  bool staged_out;
  bool out_is_pinned;
  bool link_is_busy;  // Overlap then gains nothing, and a spin is long.
};

CudaConverter::CudaConverter(const Route& route, Workers& workers,
                             std::atomic<std::uint64_t>& allocations)
    : route_(route),
      workers_(workers),
      one_band_(one_band(route.shape)),
      direct_bands_(is_host_to_host(route) ? pinned_bands(route.shape) : one_band(route.shape)),
      staged_bands_(even_bands(paced_by(route))),
      staging_(route, allocations),
      main_stream_(make_stream(route.context, stream_flags_for(route))),
      side_stream_(make_stream(route.context, stream_flags_for(route))),
      uploaded_(make_event(route.context, cudaEventDisableTiming)),
      wakes_sleeper_(make_event(route.context, cudaEventDisableTiming | cudaEventBlockingSync)),
      timer_(route.context, 3 * std::max(direct_bands_.size(), staged_bands_.size())) {
  while (downloaded_.size() < staged_bands_.size()) {
    downloaded_.push_back(make_event(route.context, cudaEventDisableTiming));
  }
}

void CudaConverter::convert(InputPlane in, OutputPlane out, int padding, const Formula& formula,
                            StageTimes* times) {
  const TraceRange range("frame");
  const ContextScope scope(route_.context);
  const LinkShare share(route_.context.device_id,
                        route_.from == Location::kHost ? route_.shape.bytes() : 0);
  const Frame frame = plan(in, out, formula, share.bytes_ahead());
  timer_.reset(times != nullptr);
  try {
    queue_bands(frame, in);
    clear_padding(out, route_.shape.gray(), padding);  // Here, it hides behind the GPU's work.
    if (frame.staged_out) {
      unstage(frame, out);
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
}

CudaConverter::Frame CudaConverter::plan(InputPlane in, OutputPlane out, const Formula& formula,
                                         std::size_t bytes_ahead) const {
  const OutputPlane color = staging_.input().pinned;
  const OutputPlane gray = staging_.output().pinned;
  const bool staged_in = color.data != nullptr && !is_pinned(in, route_.shape);
  const bool staged_out = gray.data != nullptr && !is_pinned(out.read_only(), route_.shape.gray());
  const bool link_is_busy = route_.from == Location::kHost &&
                            bytes_ahead >= std::max(2 * route_.shape.bytes(), kBusyLinkBytes);
  const Bands& unstaged = link_is_busy ? one_band_ : direct_bands_;
  return {.in = staged_in ? color.read_only() : in,
          .out = staged_out ? gray : out,
          .formula = formula,
          .bands = staged_in || staged_out ? staged_bands_ : unstaged,
          .staged_in = staged_in,
          .staged_out = staged_out,
          .out_is_pinned = gray.data != nullptr,
          .link_is_busy = link_is_busy};
}

void CudaConverter::queue_bands(const Frame& frame, InputPlane in) {
  const auto stage = [&](RowRange rows) {
    const TraceRange range("stage input");
    copy_rows(in.part(rows), staging_.input().pinned.part(rows), route_.shape.part(rows));
  };
  std::optional<RowPass> pass;
  if (frame.staged_in) {
    pass.emplace(workers_, RowRange{0, route_.shape.height}, route_.shape.row_bytes(),
                 std::cref(stage));
  }
  for (std::size_t band = 0; band < frame.bands.size(); ++band) {
    if (pass) {
      pass->finish_to(frame.bands[band].end);
    }
    queue_band(frame, band);
  }
}

void CudaConverter::queue_band(const Frame& frame, std::size_t band) {
  const TraceRange range("queue band");
  const RowRange rows = frame.bands[band];
  const FrameShape shape = route_.shape.part(rows);
  InputPlane in = frame.in.part(rows);
  const OutputPlane out = frame.out.part(rows);
  cudaStream_t stream = main_stream_.get();

  if (route_.from == Location::kHost) {
    const OutputPlane color = directed_as(in, staging_.input().device.part(rows), shape.height);
    queue_copy(in, color, shape, cudaMemcpyHostToDevice, stream);
    in = color.read_only();
    // The last band holds up no upload, and saves itself the change of stream.
    if (band + 1 < frame.bands.size()) {
      record(uploaded_, stream);
      stream = side_stream_.get();
      check(cudaStreamWaitEvent(stream, uploaded_.get()), "cudaStreamWaitEvent");
    }
  }

  // A timed frame always has a download, so that there is one to time.
  const bool in_place = route_.to == Location::kDevice ||
                        (frame.out_is_pinned && has_fast_alignment(in, out) &&
                         shape.gray().bytes() <= kMostBytesWrittenToHost && !timer_.is_on());
  const OutputPlane gray =
      in_place ? out
               : directed_as(out.read_only(), staging_.output().device.part(rows), shape.height);
  timer_.begin(&StageTimes::kernel, stream);
  launch_gray_kernel(in, gray, shape, frame.formula, stream);
  timer_.end(stream);
  if (!in_place) {
    queue_copy(gray.read_only(), out, shape.gray(), cudaMemcpyDeviceToHost, stream);
  }
  if (frame.staged_out) {
    record(downloaded_[band], stream);
  }
}

void CudaConverter::queue_copy(InputPlane from, OutputPlane to, FrameShape shape,
                               cudaMemcpyKind direction, cudaStream_t stream) {
  const bool up = direction == cudaMemcpyHostToDevice;
  from = from.in_memory_order(shape.height);
  to = to.in_memory_order(shape.height);
  timer_.begin(up ? &StageTimes::upload : &StageTimes::download, stream);
  check(cudaMemcpy2DAsync(to.data, to.stride, from.data, from.stride, shape.row_bytes(),
                          shape.height, direction, stream),
        up ? "cudaMemcpy2DAsync to the device" : "cudaMemcpy2DAsync from the device");
  timer_.end(stream);
}

// Takes all the bands that have arrived in one pass, so that helpers are woken seldom.
void CudaConverter::unstage(const Frame& frame, OutputPlane out) {
  const FrameShape shape = route_.shape.gray();
  const auto copy = [&](RowRange rows) {
    const TraceRange range("stage output");
    copy_rows(frame.out.read_only().part(rows), out.part(rows), shape.part(rows));
  };
  for (std::size_t band = 0; band < frame.bands.size();) {
    check(cudaEventSynchronize(downloaded_[band].get()), "cudaEventSynchronize");
    RowRange rows = frame.bands[band++];
    while (band < frame.bands.size() && has_happened(downloaded_[band])) {
      rows.end = frame.bands[band++].end;
    }
    RowPass(workers_, rows, shape.row_bytes(), std::cref(copy)).finish_to(rows.end);
  }
}

// A stream sync spins, which is prompt but takes a core. A sleep ends late, so it is for long
// waits.
void CudaConverter::wait(const Frame& frame) {
  const TraceRange range("wait");
  if (frame.link_is_busy) {
    record(wakes_sleeper_, main_stream_.get());
    check(cudaEventSynchronize(wakes_sleeper_.get()), "cudaEventSynchronize");
  }
  check(cudaStreamSynchronize(main_stream_.get()), "cudaStreamSynchronize");
  if (frame.bands.size() > 1) {
    check(cudaStreamSynchronize(side_stream_.get()), "cudaStreamSynchronize");
  }
}

}  // namespace cudagray
