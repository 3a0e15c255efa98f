// What the cases that drive the stand-in share.
#pragma once

#include "standin/standin.hpp"
#include "support/suite.hpp"

using standin::machine;

inline void use_fresh_machine(TCase* cases) {
  const auto reset = [] { machine = {}; };
  tcase_add_checked_fixture(cases, reset, reset);
}

inline void expect_nothing_held() {
  fail_unless_equals_int(standin::live_device_buffers(), 0);
  fail_unless_equals_int(standin::live_pinned_buffers(), 0);
  fail_unless_equals_int(standin::live_streams(), 0);
  fail_unless_equals_int(standin::live_events(), 0);
  fail_unless_equals_int(standin::live_contexts(), 0);
}
