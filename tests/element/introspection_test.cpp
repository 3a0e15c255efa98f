// What gst-inspect-1.0 and GST_DEBUG show of an element.
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <map>

#include "support/memory_paths.hpp"

GST_START_TEST(class_and_description_say_what_it_converts) {
  const Element element;
  expect_contains(gst_element_get_metadata(element.get(), GST_ELEMENT_METADATA_KLASS),
                  "Filter/Converter/Video");
  const char* text = gst_element_get_metadata(element.get(), GST_ELEMENT_METADATA_DESCRIPTION);
  for (const char* word : {rgb_or_yuv("RGB", "YUV"), "GRAY8", "GPU", "CPU"}) {
    expect_contains(text, word);
  }
}
GST_END_TEST

GST_START_TEST(properties_state_their_defaults_and_when_they_may_change) {
  const std::map<std::string, guint> changeable = {
      {"backend", GST_PARAM_MUTABLE_READY},
      {"cuda-device-id", GST_PARAM_MUTABLE_READY},
      {"n-threads", GST_PARAM_MUTABLE_READY},
      {"method", GST_PARAM_MUTABLE_PLAYING},
      {"timing", GST_PARAM_MUTABLE_PLAYING},
      {"stats", 0},
      {"input-range", GST_PARAM_MUTABLE_PLAYING},
      {"significant-bits", GST_PARAM_MUTABLE_PLAYING},
      {"scale-method", GST_PARAM_MUTABLE_PLAYING},
      {"crop", GST_PARAM_MUTABLE_PLAYING},
      {"crop-x", GST_PARAM_MUTABLE_PLAYING},
      {"crop-y", GST_PARAM_MUTABLE_PLAYING},
      {"crop-width", GST_PARAM_MUTABLE_PLAYING},
      {"crop-height", GST_PARAM_MUTABLE_PLAYING},
      {"add-borders", GST_PARAM_MUTABLE_PLAYING},
      {"border-value", GST_PARAM_MUTABLE_PLAYING},
      {"wait-default-stream", GST_PARAM_MUTABLE_READY}};
  const Element element(testing_cudatogray ? "backend=fastest" : "backend=auto");
  guint count = 0;
  g_autofree GParamSpec** specs =
      g_object_class_list_properties(G_OBJECT_GET_CLASS(element.get()), &count);
  int own = 0;
  for (guint i = 0; i < count; ++i) {
    GParamSpec* spec = specs[i];
    if (!g_str_has_prefix(g_type_name(spec->owner_type), "GstCuda")) {
      continue;
    }
    ++own;
    fail_unless_equals_int(spec->flags & (GST_PARAM_MUTABLE_READY | GST_PARAM_MUTABLE_PAUSED |
                                          GST_PARAM_MUTABLE_PLAYING),
                           changeable.at(spec->name));
    expect_contains(g_param_spec_get_blurb(spec), " ");
    g_auto(GValue) value = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(element.get()), spec->name, &value);
    fail_unless((spec->flags & G_PARAM_WRITABLE) == 0 || g_param_value_defaults(spec, &value));
  }
  fail_unless_equals_int(own, testing_cudatogray ? 17 : rgb_or_yuv(7, 6));
}
GST_END_TEST

namespace {

// Catches what GST_DEBUG=cudagray:INFO prints. It takes standard error's place, because GStreamer
// leaks its list of log functions whenever one is added.
class Log {
 public:
  Log() {
    fail_unless_equals_int(dup2(file_, STDERR_FILENO), STDERR_FILENO);
    gst_debug_set_threshold_for_name("cudagray", GST_LEVEL_INFO);
  }
  ~Log() {
    gst_debug_unset_threshold_for_name("cudagray");
    dup2(stderr_, STDERR_FILENO);
    close(stderr_);
    close(file_);
  }

  void expect_only(const std::string& message) {
    std::vector<std::string> lines;
    reader_.clear();
    for (std::string line; std::getline(reader_, line);) {
      if (line.find(" cudagray ") != std::string::npos) {
        lines.push_back(line);
      }
    }
    fail_unless_equals_int(lines.size(), 1);
    fail_unless(lines[0].ends_with(" " + message), "'%s' does not end in '%s'", lines[0].c_str(),
                message.c_str());
  }

 private:
  int stderr_ = dup(STDERR_FILENO);
  int file_ = memfd_create("log", 0);
  std::ifstream reader_{"/proc/self/fd/" + std::to_string(file_)};
};

}  // namespace

GST_START_TEST(each_negotiation_and_each_stop_is_logged_once) {
  Log log;
  PathRig rig(__i__);
  const auto memory = [](const std::string& caps) {
    return caps == kCudaMemory ? " in CUDAMemory" : " in system memory";
  };
  const auto line = [&](const std::string& frames) {
    return "backend " + suite_backend() + " on " + rig.stats().device_name +
           (on_cuda() ? " (device 0): " : ": ") + frames + memory(rig.path().from) + " to GRAY8" +
           memory(rig.path().to);
  };
  rig.expect_converts(noise(8, 6));
  rig.expect_converts(noise(8, 6, 1));
  gst_harness_push_upstream_event(rig.harness(), gst_event_new_reconfigure());
  rig.expect_converts(noise(8, 6, 2));
  log.expect_only(line("8x6, " + usual_format()));

  rig.expect_converts(noise(8, 6), same_size_format());
  log.expect_only(line("8x6, " + same_size_format()));

  rig.expect_converts(noise(12, 4));
  log.expect_only(line("12x4, " + usual_format()));

  rig.restart();
  log.expect_only(
      std::string("frames-converted=5, ") +
      (on_cuda() ? "frames-on-gpu=5, frames-on-cpu=0" : "frames-on-gpu=0, frames-on-cpu=5") +
      ", frames-on-cpu-then-uploaded=0");
  rig.expect_converts(noise(12, 4));
  log.expect_only(line("12x4, " + usual_format()));
}
GST_END_TEST

static const Cases kCases("introspection", kEveryElement, [](TCase* cases) {
  tcase_add_test(cases, class_and_description_say_what_it_converts);
  tcase_add_test(cases, properties_state_their_defaults_and_when_they_may_change);
  add_test_of_each_path(cases, each_negotiation_and_each_stop_is_logged_once);
});
