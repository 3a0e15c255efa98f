// What cudagray.hpp asks of CUDA, and what it does on a machine with two GPUs.
#include "support/library.hpp"

#include "cuda/resources.hpp"
#include "fake_cuda/fixture.hpp"

using cudagray::Converter;
using cudagray::Location;
using cudagray::OutputView;

namespace {

struct Gray {
  explicit Gray(const cudagray::Context& context)
      : memory(cudagray::make_device_memory(context, 64)) {}

  cudagray::DeviceMemory memory;
  OutputView view{"GRAY8", 8, 8, memory.get(), 8, Location::kDevice};
};

}  // namespace

GST_START_TEST(device_work_is_only_queued_in_the_context_of_its_memory) {
  void* const own = fake_cuda::create_context(1);
  for (const cudagray::Context& context : {cudagray::Context{1}, {1, own}}) {
    const Gray in(context);
    const Gray out(context);
    const cudagray::Stream stream = cudagray::make_stream(context, cudaStreamNonBlocking);
    cudaSetDevice(0);
    machine = {};
    cudagray::convert(in.view, out.view, {}, stream.get());
    Converter(in.view, out.view).convert(in.view, out.view, stream.get());
    fail_unless_equals_int(fake_cuda::pending_operations(), 2);
    fail_unless_equals_int(machine.device_allocations[1] + machine.pinned_allocations, 0);
    const cudagray::ContextScope scope(context);
    fail_unless_equals_int(cudaStreamSynchronize(stream.get()), cudaSuccess);
  }
  fake_cuda::destroy_context(own);
  expect_nothing_held();
}
GST_END_TEST

GST_START_TEST(a_converter_allocates_once_and_keeps_to_its_gpu) {
  Bytes pixels(64);
  const OutputView host("GRAY8", 8, 8, pixels.data(), 8);
  {
    const Gray first({0});
    const Gray second({1});
    Converter upload(host, second.view);
    Converter download(second.view, host);
    machine = {};
    upload.convert(host, second.view);
    download.convert(second.view, host);
    fail_unless_equals_int(machine.device_allocations[0] + machine.device_allocations[1] +
                               machine.pinned_allocations + machine.events_created,
                           0);
    expect_throws([&] { upload.convert(host, first.view); }, "CUDA devices 1 and 0");
    expect_throws([&] { cudagray::convert(first.view, second.view); }, "must keep to one GPU");
  }
  expect_nothing_held();
}
GST_END_TEST

GST_START_TEST(views_on_the_host_make_no_cuda_call) {
  Bytes pixels(128);
  machine.fail_countdown = 1;
  cudagray::convert({"NV12", 8, 8, pixels.data(), 8}, {"GRAY8", 8, 8, &pixels[64], 8});
  fail_unless(machine.failed_call.empty());
}
GST_END_TEST

GST_START_TEST(a_build_without_code_for_the_gpu_says_so) {
  const Gray in({0});
  const Gray out({0});
  machine.kernel_status = cudaErrorNoKernelImageForDevice;
  expect_throws<std::runtime_error>([&] { cudagray::convert(in.view, out.view); }, "has no code");
  expect_throws<std::runtime_error>([&] { (void)Converter(in.view, out.view); }, "has no code");
}
GST_END_TEST

static const Cases kCases("library-calls", kOnce, [](TCase* cases) {
  use_fresh_machine(cases);
  tcase_add_test(cases, device_work_is_only_queued_in_the_context_of_its_memory);
  tcase_add_test(cases, a_converter_allocates_once_and_keeps_to_its_gpu);
  tcase_add_test(cases, views_on_the_host_make_no_cuda_call);
  tcase_add_test(cases, a_build_without_code_for_the_gpu_says_so);
});
