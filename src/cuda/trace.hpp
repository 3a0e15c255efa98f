// NVTX's own C++ wrapper is missing from toolkits as late as 12.4, and slim ones lack NVTX itself.
#pragma once

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

namespace cudagray {

// A range in the domain "cudagray", for as long as it lives. Without a profiler it is idle.
class TraceRange {
 public:
  explicit TraceRange(const char* name) {
    nvtxEventAttributes_t attributes{};
    attributes.version = NVTX_VERSION;
    attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes.message.ascii = name;
    nvtxDomainRangePushEx(domain(), &attributes);
  }
  ~TraceRange() { nvtxDomainRangePop(domain()); }

 private:
  static nvtxDomainHandle_t domain() {
    static nvtxDomainHandle_t handle = nvtxDomainCreateA("cudagray");
    return handle;
  }
};

}  // namespace cudagray
#else
struct TraceRange {
  explicit TraceRange(const char* /*name*/) {}
};
#endif
