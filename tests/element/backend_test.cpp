// The choice of backend and device, and what `stats` says of it.
#include "support/rig.hpp"

GST_START_TEST(only_cudatogray_has_the_newer_defaults) {
  const Ref<GstElement> element(
      GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make(element_name().c_str(), nullptr))));
  int backend = -1;
  int device_id = 0;
  gboolean waits = FALSE;
  g_object_get(element.get(), "backend", &backend, "cuda-device-id", &device_id,
               "wait-default-stream", &waits, nullptr);
  auto* backends = G_ENUM_CLASS(g_type_class_peek(g_type_from_name("GstCudaGrayBackend")));
  fail_unless_equals_string(g_enum_get_value(backends, backend)->value_nick,
                            testing_cudatogray ? "fastest" : "auto");
  fail_unless_equals_int(waits, !testing_cudatogray);
  fail_unless_equals_int(device_id, -1);
}
GST_END_TEST

GST_START_TEST(stats_describe_the_last_run) {
  fail_unless(Element().stats().backend == "none");

  Rig rig;
  rig.convert(noise(8, 8));
  rig.convert(noise(9, 9));
  rig.stop();
  const Stats stats = rig.stats();
  fail_unless(stats.backend == suite_backend());
  fail_if(stats.device_name.empty());
  fail_unless_equals_uint64(stats.frames_converted, 2);
  fail_unless(rig.frames_by_route() == (on_cuda() ? RouteCounts{.gpu = 2} : RouteCounts{.cpu = 2}));
  fail_unless_equals_uint64(stats.device_allocations, on_cuda() ? 4 : 0);
  fail_unless(rig.warnings().empty());

  rig.restart();
  fail_unless_equals_uint64(rig.stats().frames_converted, 0);
  fail_unless(rig.frames_by_route() == RouteCounts{});
  fail_unless_equals_uint64(rig.stats().device_allocations, 0);
}
GST_END_TEST

GST_START_TEST(missing_device_is_an_error_unless_the_cpu_is_chosen) {
  for (const std::string backend : {"auto", "cuda", "fastest"}) {
    Element element("cuda-device-id=99 backend=" + backend);
    fail_if(element.start());
    expect_contains(element.only_error(), "CUDA device 99 does not exist");
    fail_unless(element.warnings().empty());
  }
  fail_unless(Element("cuda-device-id=99 backend=cpu").start());
}
GST_END_TEST

static const Cases kCases("backend", kEveryElement, [](TCase* cases) {
  tcase_add_test(cases, only_cudatogray_has_the_newer_defaults);
  tcase_add_test(cases, stats_describe_the_last_run);
  tcase_add_test(cases, missing_device_is_an_error_unless_the_cpu_is_chosen);
});
