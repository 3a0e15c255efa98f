// A suite is the cases linked into its program, run on one backend for each subject.
#pragma once

#include <gst/check/gstcheck.h>

#include <string>

#include "support/subject.hpp"

#undef fail  // check's macro would break the standard streams.

// The subjects that some cases are for, a bit for each.
enum Subjects {
  kOnce = 1,  // cudatogray with RGB.
  kCudatograyWithYuv = 2,
  kCudargbtogray = 4,
  kCudayuvtogray = 8,
  kCudatogray = kOnce | kCudatograyWithYuv,
  kRgbElements = kOnce | kCudargbtogray,
  kYuvElements = kCudatograyWithYuv | kCudayuvtogray,
  kEveryElement = kRgbElements | kYuvElements,
};

// Adds a file's cases to every suite that links the file. The narrow elements have no code of their
// own, so they get only the cases for their caps, defaults and pixels, and for the rules of CUDA.
struct Cases {
  Cases(const char* name, Subjects subjects, void (*add)(TCase*));
  Cases(const char* name, void (*add)(TCase*)) : Cases(name, kCudatogray, add) {}
};

// CK_RUN_SUITE picks one subject: NAME-rgb, NAME-yuv, NAME-cudargbtogray or NAME-cudayuvtogray.
int run_suite(const char* name, const char* backend);

// The value of `backend` that this suite tests.
const std::string& suite_backend();
inline bool on_cuda() { return suite_backend() == "cuda"; }

void expect_contains(const std::string& text, const std::string& part);
