// Usage: library-user VIDEO THREADS [CUT_VIDEO]
// Checks that libcudagray-media's two classes agree, and writes the frames to standard output.
#include <cudagray/media.hpp>
#include <future>
#include <iostream>

namespace media = cudagray::media;

namespace {

void require(bool holds, const char* what) {
  if (!holds) {
    throw std::logic_error(what);
  }
}

template <typename Error>
void require_error(const char* what, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error&) {
    return;
  }
  require(false, what);
}

std::string pixels_of(const media::Frames& frames, std::size_t number) {
  const cudagray::OutputView view = frames[number];
  return {static_cast<const char*>(view.planes[0]), std::size_t(view.strides[0] * view.height)};
}

}  // namespace

int main(int argc, char** argv) try {
  const media::Options options{
      .width = 33, .depth = 16, .formula = {.n_threads = std::stoi(argv[2])}};
  std::vector<std::string> loop;
  std::vector<double> times;
  media::Reader reader(argv[1], options);
  for (media::Frames frames; (frames = reader.next(7)).size() > 0;) {
    for (std::size_t number = 0; number < frames.size(); ++number) {
      require(frames.indices[number] == std::ssize(loop), "indices");
      loop.push_back(pixels_of(frames, number));
      times.push_back(frames.timestamps[number]);
      std::cout << loop.back();
    }
  }

  const media::Video video(argv[1], options);
  const auto read_some = [&](std::int64_t first) {
    for (std::int64_t index = first; index < video.size(); index += 3) {
      require(pixels_of(video.read({index}), 0) == loop[index], "one frame");
      require(pixels_of(video.read({index, index / 2, index}), 1) == loop[index / 2], "several");
    }
  };
  std::array<std::future<void>, 6> threads;
  for (int first = 0; std::future<void> & thread : threads) {
    thread = std::async(std::launch::async, read_some, first++);
  }
  for (std::future<void>& thread : threads) {
    thread.get();
  }
  require(video.timestamps() == times && video.index_at(times[5] + 0.01) == 5, "times");
  require(video.read({}).size() == 0, "no frames");
  const media::Frames chosen =
      media::Reader(argv[1], options, {.start = times[3], .step = 4}).next(2);
  require(chosen.indices == std::vector<std::int64_t>{3, 7} && pixels_of(chosen, 1) == loop[7],
          "a selection");

  const media::Frames whole = media::Video(argv[1], {.formula = options.formula}).read({5});
  const media::Frames part =
      media::Video(argv[1], {.depth = 32,
                             .formula = {.n_threads = options.formula.n_threads,
                                         .crop = {{3, 0, 2, 1}},
                                         .mirror = true,
                                         .std = 0.5},
                             .is_float = true})
          .read({5});
  const auto byte = static_cast<const unsigned char*>(whole[0].planes[0])[4];
  require(part[0].format == std::string("GRAY_F32LE") &&
              *static_cast<const float*>(part[0].planes[0]) == float(byte) / 255 * 2,
          "floats");
  require(part.transforms.at(0) == cudagray::Transform{{{-1, 0, 4}, {0, 1, 0}}}, "a transform");

  if (argc > 3) {
    std::optional<media::Video> cut;
    std::int64_t told = 0;
    cut.emplace(argv[3], media::Options{.warn = [&](const std::string&) { told = cut->size(); }});
    const std::int64_t size = cut->size();
    require(told == size, "a warning whose receiver calls back");
  }

  require_error<std::out_of_range>("past the end", [&] { (void)video.read({video.size()}); });
  require_error<std::out_of_range>("a late time", [&] { (void)video.index_at(video.duration()); });
  require_error<std::invalid_argument>("a depth", [&] { media::Video(argv[1], {.depth = 9}); });
  require_error<std::invalid_argument>("a step", [&] { media::Reader(argv[1], {}, {.step = 0}); });
  require_error<std::runtime_error>("no file", [] { media::Video("missing.mp4"); });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
