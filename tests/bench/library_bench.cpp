// cudagray.hpp beside the calls that a C++ program would otherwise make.
#ifdef HAVE_OPENCV
#include <opencv2/imgproc.hpp>
#endif

#include "bench/cases.hpp"
#include "bench/report.hpp"

namespace {

// Each also after a pause, in which any library's threads go to sleep, as between a camera's
// frames.
void add_host_cases(Size size, Ring& ring, Cases& cases) {
  const auto in = [=](const std::uint8_t* rgb) {
    return cudagray::InputView("RGB", size.width, size.height, rgb, 3 * size.width);
  };
  const auto out = [=](std::uint8_t* gray) {
    return cudagray::OutputView("GRAY8", size.width, size.height, gray, size.width);
  };
  const auto converter = std::make_shared<cudagray::Converter>(in(nullptr), out(nullptr));
  const auto add = [&](const std::string& name, const auto& convert) {
    cases.push_back(call_case(name, size, ring, convert));
    cases.push_back(call_case(name + ", after a pause", size, ring, convert));
    cases.back().pause = std::chrono::milliseconds(2);
  };
  add("convert", [=](auto* rgb, auto* gray) { cudagray::convert(in(rgb), out(gray)); });
  add("Converter", [=](auto* rgb, auto* gray) { converter->convert(in(rgb), out(gray)); });
#ifdef HAVE_OPENCV
  add("cv::cvtColor", [=](auto* rgb, auto* gray) {
    cv::cvtColor(cv::Mat(size.height, size.width, CV_8UC3, const_cast<std::uint8_t*>(rgb)),
                 cv::Mat(size.height, size.width, CV_8UC1, gray), cv::COLOR_RGB2GRAY);
  });
#endif
}

}  // namespace

void report_library([[maybe_unused]] bool with_gpu) {
  Table times;
  for (const Size size : kSizes) {
    Ring ring(size);
    Cases cases;
    add_host_cases(size, ring, cases);
#ifdef HAVE_CUDA
    if (with_gpu) {
      add_library_device_cases(size, cases);
    }
#endif
    time_in_turns(cases, times.emplace_back(size, Column()).second);
  }
  print_figures("microseconds a call: wall (CPU)", times);
  print_library_targets(times);
}
