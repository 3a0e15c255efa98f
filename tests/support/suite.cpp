#include "support/suite.hpp"

#include <tuple>
#include <vector>

namespace {

std::string backend_under_test;

auto& linked_cases() {
  static std::vector<std::tuple<const char*, Elements, void (*)(TCase*)>> cases;
  return cases;
}

bool passes(const std::string& name) {
  Suite* suite = suite_create(name.c_str());
  for (const auto& [case_name, elements, add] : linked_cases()) {
    if (elements == kBoth || elements == rgb_or_yuv(kRgbOnly, kYuvOnly)) {
      TCase* test_case = tcase_create(case_name);
      tcase_set_timeout(test_case, 120);
      add(test_case);
      suite_add_tcase(suite, test_case);
    }
  }
  return gst_check_run_suite(suite, name.c_str(), name.c_str()) == 0;
}

}  // namespace

Cases::Cases(const char* name, Elements elements, void (*add)(TCase*)) {
  linked_cases().emplace_back(name, elements, add);
}

int run_suite(const char* name, const char* backend) {
  g_assert_false(linked_cases().empty());
  // gst-check watches only some of the libraries' log domains.
  g_log_set_always_fatal(GLogLevelFlags(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
  // GStreamer never frees this one, and LeakSanitizer must still find a pointer to it.
  [[maybe_unused]] static GstPluginFeature* volatile leaks_tracer =
      gst_registry_lookup_feature(gst_registry_get(), "leaks");
  backend_under_test = backend;
  bool passed = true;
  for (const bool rgb : {true, false}) {
    testing_rgb = rgb;
    passed = passes(std::string(name) + rgb_or_yuv("-rgb", "-yuv")) && passed;
  }
  return passed ? 0 : 1;
}

const std::string& suite_backend() { return backend_under_test; }

void expect_contains(const std::string& text, const std::string& part) {
  fail_unless(text.find(part) != std::string::npos, "no '%s' in '%s'", part.c_str(), text.c_str());
}
