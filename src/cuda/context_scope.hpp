#pragma once

#include "core/context.hpp"

namespace cudagray {

// Makes a context current on this thread, then gives the thread back the one that it had:
// streaming threads are shared with other CUDA elements and with the application.
class ContextScope {
 public:
  explicit ContextScope(const Context& context);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

  [[nodiscard]] void* current() const;

 private:
  struct ContextApi;
  static const ContextApi& context_api();

  const ContextApi& api_;
  void* previous_context_ = nullptr;
};

}  // namespace cudagray
