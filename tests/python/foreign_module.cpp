// Another project's nanobind module, in the default domain.
#undef NB_DOMAIN
#include <nanobind/nanobind.h>

#include <stdexcept>

NB_MODULE(foreign, module) {  // NOLINT(performance-unnecessary-value-param)
  module.def("fail", [] { throw std::overflow_error("theirs"); });
  module.def("translate_everything", [] {
    nanobind::register_exception_translator(
        [](const std::exception_ptr&, void*) { PyErr_SetString(PyExc_KeyError, "theirs"); });
  });
}
