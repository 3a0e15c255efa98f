// What the cases that drive fake CUDA share.
#pragma once

#include "fake_cuda/machine.hpp"
#include "support/suite.hpp"

using fake_cuda::machine;

inline void use_fresh_machine(TCase* cases) {
  const auto reset = [] { machine = {}; };
  tcase_add_checked_fixture(cases, reset, reset);
}

inline void expect_nothing_held() {
  fail_unless_equals_int(fake_cuda::live_device_buffers(), 0);
  fail_unless_equals_int(fake_cuda::live_pinned_buffers(), 0);
  fail_unless_equals_int(fake_cuda::live_streams(), 0);
  fail_unless_equals_int(fake_cuda::live_events(), 0);
  fail_unless_equals_int(fake_cuda::live_contexts(), 0);
}
