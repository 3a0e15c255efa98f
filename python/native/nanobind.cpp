// nanobind's runtime, which its package ships as source.
#include <nb_combined.cpp>  // NOLINT(bugprone-suspicious-include)
