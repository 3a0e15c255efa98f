// The libraries that users would call on the CPU.
#ifdef HAVE_LIBYUV
#include <libyuv.h>
#endif
#ifdef HAVE_OPENCV
#include <opencv2/imgproc.hpp>
#endif

#include "bench/cases.hpp"

void add_cpu_peers([[maybe_unused]] Size size, [[maybe_unused]] Ring& pageable,
                   [[maybe_unused]] Cases& cases) {
#ifdef HAVE_LIBYUV
  cases.push_back(call_case("libyuv", size, pageable, [=](auto* in, auto* out) {
    libyuv::RAWToJ400(in, size.width * 3, out, size.width, size.width, size.height);
  }));
  cases.push_back(call_case("libyuv, RGBx", size, pageable, [=](auto* in, auto* out) {
    libyuv::ARGBToJ400(in, size.width * 4, out, size.width, size.width, size.height);
  }));
#endif
#ifdef HAVE_OPENCV
  cv::setNumThreads(16);
  cases.push_back(call_case("OpenCV, 16 threads", size, pageable, [=](auto* in, auto* out) {
    cv::cvtColor(cv::Mat(size.height, size.width, CV_8UC3, const_cast<std::uint8_t*>(in)),
                 cv::Mat(size.height, size.width, CV_8UC1, out), cv::COLOR_RGB2GRAY);
  }));
#endif
}

void add_opencv_case([[maybe_unused]] Kind kind, [[maybe_unused]] Size size,
                     [[maybe_unused]] Ring& pageable, [[maybe_unused]] Cases& cases) {
#ifdef HAVE_OPENCV
  if (kind.name() != "rggb" && kind.name() != "GRAY16_LE") {
    return;
  }
  cases.push_back(
      call_case(kind.name() + ", OpenCV, 1 thread", size, pageable, [=](auto* in, auto* out) {
        const cv::Mat from(size.height, size.width, kind.is_bayer() ? CV_8UC1 : CV_16UC1,
                           const_cast<std::uint8_t*>(in));
        cv::Mat to(size.height, size.width, CV_8UC1, out);
        // Inside a parallel loop, OpenCV keeps to one thread.
        cv::parallel_for_({0, 1}, [&](const cv::Range&) {
          kind.is_bayer() ? cv::cvtColor(from, to, cv::COLOR_BayerRGGB2GRAY)
                          : cv::convertScaleAbs(from, to, 255. / 65535);
        });
      }));
#endif
}

// NV12's luma is resized as it lies, and keeps its limited range.
void add_opencv_scaling_case([[maybe_unused]] Kind kind, [[maybe_unused]] Size size,
                             [[maybe_unused]] Size to, [[maybe_unused]] Ring& pageable,
                             [[maybe_unused]] Cases& cases) {
#ifdef HAVE_OPENCV
  const cv::Mat gray(size.height, size.width, CV_8UC1);
  cases.push_back(
      call_case(kind.name() + ", OpenCV, 1 thread", to, pageable, [=](auto* in, auto* out) {
        const cv::Mat from(size.height, size.width, CV_8UC(kind.bytes_read()),
                           const_cast<std::uint8_t*>(in));
        const cv::Mat small(to.height, to.width, CV_8UC1, out);
        cv::parallel_for_({0, 1}, [&](const cv::Range&) {
          if (from.channels() == 3) {
            cv::cvtColor(from, gray, cv::COLOR_RGB2GRAY);
          }
          cv::resize(from.channels() == 3 ? gray : from, small, small.size(), 0, 0, cv::INTER_AREA);
        });
      }));
#endif
}
