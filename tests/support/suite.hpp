// A suite is the cases linked into its program, run on one backend for each element.
#pragma once

#include <gst/check/gstcheck.h>

#include <string>

#include "support/subject.hpp"

#undef fail  // check's macro would break the standard streams.

enum Elements { kBoth, kRgbOnly, kYuvOnly };

// Adds a file's cases to every suite that links the file.
struct Cases {
  Cases(const char* name, Elements elements, void (*add)(TCase*));
  Cases(const char* name, void (*add)(TCase*)) : Cases(name, kBoth, add) {}
};

// CK_RUN_SUITE=NAME-rgb or NAME-yuv picks one element.
int run_suite(const char* name, const char* backend);

// The value of `backend` that this suite tests.
const std::string& suite_backend();
inline bool on_cuda() { return suite_backend() == "cuda"; }

void expect_contains(const std::string& text, const std::string& part);
