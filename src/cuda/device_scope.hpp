#pragma once

namespace cudagray {

// Makes a device current on this thread, then gives the thread back the context that it had:
// streaming threads are shared with other CUDA elements and with the application.
class DeviceScope {
 public:
  explicit DeviceScope(int device_id);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  struct ContextApi;
  static const ContextApi& context_api();

  const ContextApi& api_;
  void* previous_context_ = nullptr;
};

}  // namespace cudagray
