#include "support/suite.hpp"

#include <sys/mman.h>

#include <tuple>
#include <vector>

namespace {

std::string backend_under_test;

// Shared, because each case may run in a process of its own.
bool& any_case_ran() {
  static void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return *static_cast<bool*>(page);
}

auto& linked_cases() {
  static std::vector<std::tuple<const char*, Subjects, void (*)(TCase*)>> cases;
  return cases;
}

bool passes(const std::string& name, Subjects subject) {
  Suite* suite = suite_create(name.c_str());
  for (const auto& [case_name, subjects, add] : linked_cases()) {
    if ((subjects & subject) != 0) {
      TCase* test_case = tcase_create(case_name);
      tcase_set_timeout(test_case, 120);
      tcase_add_checked_fixture(
          test_case, [] { any_case_ran() = true; }, nullptr);
      add(test_case);
      suite_add_tcase(suite, test_case);
    }
  }
  return gst_check_run_suite(suite, name.c_str(), name.c_str()) == 0;
}

}  // namespace

Cases::Cases(const char* name, Subjects subjects, void (*add)(TCase*)) {
  linked_cases().emplace_back(name, subjects, add);
}

int run_suite(const char* name, const char* backend) {
  g_assert_false(linked_cases().empty());
  // gst-check watches only some of the libraries' log domains.
  g_log_set_always_fatal(GLogLevelFlags(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
  // GStreamer never frees this one, and LeakSanitizer must still find a pointer to it.
  [[maybe_unused]] static GstPluginFeature* volatile leaks_tracer =
      gst_registry_lookup_feature(gst_registry_get(), "leaks");
  backend_under_test = backend;
  any_case_ran() = false;
  bool passed = true;
  for (const Subjects subject : {kOnce, kCudatograyWithYuv, kCudargbtogray, kCudayuvtogray}) {
    testing_rgb = (subject & kRgbElements) != 0;
    testing_cudatogray = (subject & kCudatogray) != 0;
    const std::string part = testing_cudatogray ? rgb_or_yuv("rgb", "yuv") : element_name();
    passed = passes(name + ("-" + part), subject) && passed;
  }
  if (!any_case_ran()) {
    g_printerr("No case matches GST_CHECKS and CK_RUN_SUITE.\n");
  }
  return passed && any_case_ran() ? 0 : 1;
}

const std::string& suite_backend() { return backend_under_test; }

void expect_contains(const std::string& text, const std::string& part) {
  fail_unless(text.find(part) != std::string::npos, "no '%s' in '%s'", part.c_str(), text.c_str());
}
