#include "bench/camera.hpp"

#include <gst/app/gstappsrc.h>

#include <thread>
#include <utility>

using namespace std::chrono_literals;

Camera::Camera(const Setup& setup, Size size, Ring& frames)
    : pipeline_(make_pipeline(setup, size)),
      source_(gst_bin_get_by_name(GST_BIN(pipeline_.get()), "source")),
      frames_(frames) {
  // Not a signal: GLib searches all that are being emitted, under one lock, and each sleeps in it.
  GstAppSrcCallbacks callbacks{};
  callbacks.need_data = [](GstAppSrc*, guint, gpointer self) {
    static_cast<Camera*>(self)->feed();
  };
  gst_app_src_set_callbacks(GST_APP_SRC(source_.get()), &callbacks, this, nullptr);
  gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  finish();
  // The first frames negotiate, and fill the output pool: the sink keeps one.
  for (int frame = 0; frame < 2; ++frame) {
    start(Clock::now(), 1min, 1);
    finish();
  }
}

Camera::~Camera() {
  start({}, {}, 0);
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
}

void Camera::start(Clock::time_point first, Clock::duration period, int frames) {
  captured_ = first - period;
  period_ = period;
  frames_left_ = frames;
  latencies_.clear();
  latencies_.reserve(frames);
  started_.raise();
}

const std::vector<double>& Camera::finish() {
  finished_.expect();
  return latencies_;
}

// The streaming thread comes here whenever the sink is done with the frame before.
void Camera::feed() {
  if (std::exchange(has_pushed_, true)) {
    latencies_.push_back(
        std::chrono::duration<double, std::micro>(Clock::now() - captured_).count());
  }
  do {
    if (frames_left_ == 0) {
      finished_.raise();
      started_.wait();
    }
    if (frames_left_-- == 0) {
      return;
    }
    captured_ += period_;
  } while (Clock::now() >= captured_ + period_);
  std::this_thread::sleep_until(captured_);
  gst_app_src_push_buffer(GST_APP_SRC(source_.get()), gst_buffer_ref(frames_.next()));
}

Footage film(Cameras& cameras, int count, int rate, int frames) {
  const Camera::Clock::duration period = Camera::Clock::duration(1s) / rate;
  const Camera::Clock::time_point first = Camera::Clock::now() + 100ms + count * 100us;
  for (int i = 0; i < count; ++i) {
    cameras[i].start(first + period * i / count, period, frames);
  }
  std::this_thread::sleep_until(first);
  const std::clock_t cpu_start = std::clock();
  std::this_thread::sleep_until(first + frames * period);
  const double cpu_seconds = double(std::clock() - cpu_start) / CLOCKS_PER_SEC;

  std::vector<double> latencies;
  for (int i = 0; i < count; ++i) {
    std::ranges::copy(cameras[i].finish(), std::back_inserter(latencies));
  }
  return {count * frames - int(latencies.size()), percentile(latencies, 50),
          percentile(latencies, 99), cpu_seconds * rate / frames};
}
