// cudagray.hpp from several threads.
#include <thread>

#include "support/library.hpp"

using cudagray::Converter;
using cudagray::InputView;
using cudagray::Options;
using cudagray::OutputView;

// Frames follow each other closely enough for helpers to spin between them.
GST_START_TEST(threads_share_an_input_and_hand_a_converter_on) {
  const Frame frame = random_frame("BGR", 640, 120);
  const Bytes expected = reference_frame(frame, Recipe{}.at(100, 60)).tight();
  const InputView in("BGR", 640, 120, frame.planes[0].bytes.data(), 640 * 3);
  const Options options{.n_threads = 3};
  std::vector<std::jthread> callers;
  while (callers.size() < 3) {
    callers.emplace_back(
        [&, converter = Converter(in, {"GRAY8", 100, 60, nullptr, 0}, options)]() mutable {
          std::vector results(40, Bytes(expected.size()));
          for (std::size_t i = 0; i < results.size(); ++i) {
            const OutputView out("GRAY8", 100, 60, results[i].data(), 100);
            i < 30 ? converter.convert(in, out) : cudagray::convert(in, out, options);
          }
          fail_unless(std::ranges::count(results, expected) == std::ssize(results));
        });
  }
}
GST_END_TEST

static const Cases kCases("library-threads", kOnce, [](TCase* cases) {
  tcase_add_test(cases, threads_share_an_input_and_hand_a_converter_on);
});
