// A 4K frame to a model's size with each step of the geometry, beside the same without it.
#include "bench/cases.hpp"
#include "bench/report.hpp"
#include "core/views.hpp"

using namespace cudagray;

namespace {

struct Job {
  const char* name;
  Options options{};
  const char* output = "GRAY8";
};

// The crop is the worst kind: nearly all of the frame, unaligned, and with no round factor.
const Job kJobs[] = {{"plain"},
                     {"crop", {.crop = Rect{101, 57, 3637, 2047}}},
                     {"borders", {.add_borders = true}},
                     {"mirror", {.mirror = true}},
                     {"quarter turn", {.rotate = 90}},
                     {"float32", {.mean = 0.45F, .std = 0.22F}, "GRAY_F32LE"},
                     {"float16", {.mean = 0.45F, .std = 0.22F}, "GRAY_F16LE"}};

Case on_one_thread(const std::string& name, Kind kind, const Job& job, Size to, Ring& ring) {
  const int pixel_size = gray_format_named(job.output).pixel_size;
  const auto in = [=](const void* pixels) {
    return InputView(kind.input, k4KFrame.width, k4KFrame.height, pixels,
                     k4KFrame.width * kind.bytes_read());
  };
  const auto out = [=](void* gray) {
    return OutputView(job.output, to.width, to.height, gray, to.width * pixel_size);
  };
  Options options = job.options;
  options.n_threads = 1;
  const auto converter = std::make_shared<Converter>(in(nullptr), out(nullptr), options);
  return call_case(name, {to.width * pixel_size, to.height}, ring,
                   [=](auto* pixels, auto* gray) { converter->convert(in(pixels), out(gray)); });
}

}  // namespace

void report_geometry([[maybe_unused]] bool with_gpu) {
  Table times = {{{640, 640}, {}}, {{k4KFrame.height, k4KFrame.width}, {}}};
  for (const Kind kind : {Kind{"RGB"}, {"NV12"}}) {
    Ring ring(k4KFrame, kind.bytes_read());
    for (auto& [to, column] : times) {
      Cases cases;
      for (const Job& job : kJobs) {
        if (to.width != to.height && job.options.rotate == 0) {
          continue;
        }
        const std::string name = kind.name() + ", " + job.name;
        cases.push_back(on_one_thread(name + ", 1 thread", kind, job, to, ring));
#ifdef HAVE_CUDA
        if (with_gpu) {
          column.push_back({name + ", kernel",
                            time_kernel({kind.input, job.output}, k4KFrame, to, job.options)});
        }
#endif
      }
#ifdef HAVE_CUDA
      if (with_gpu) {
        column.push_back({kind.name() + ", device copy", time_copy(k4KFrame, kind)});
      }
#endif
      time_in_turns(cases, column);
    }
  }
  print_figures("microseconds from 3840x2160: wall (CPU)", times);
  print_geometry_targets(times);
}
