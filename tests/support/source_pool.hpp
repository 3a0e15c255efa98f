#pragma once

#include <gst/check/gstharness.h>

#include <stdexcept>

#include "util/refs.hpp"

// Takes and configures the proposed pool as a GstBaseSrc does. GstHarness itself asks for none.
class SourcePool {
 public:
  explicit SourcePool(GstHarness* harness, GstAllocator* allocator = nullptr) {
    const cudagray::Ref<GstCaps> caps(gst_pad_get_current_caps(harness->srcpad));
    const cudagray::Ref<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
    GstBufferPool* pool = nullptr;
    guint size = 0;
    if (gst_pad_peer_query(harness->srcpad, query.get()) &&
        gst_query_get_n_allocation_pools(query.get()) > 0) {
      gst_query_parse_nth_allocation_pool(query.get(), 0, &pool, &size, nullptr, nullptr);
    }
    pool_.reset(pool);
    require(pool != nullptr);

    GstStructure* config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps.get(), size, 0, 0);
    gst_buffer_pool_config_set_allocator(config, allocator, &kNoParams);
    require(gst_buffer_pool_set_config(pool, config) && gst_buffer_pool_set_active(pool, TRUE));
  }

  ~SourcePool() { gst_buffer_pool_set_active(pool_.get(), FALSE); }

  // Null if the pool cannot allocate.
  cudagray::Ref<GstBuffer> try_acquire() const {
    GstBuffer* buffer = nullptr;
    gst_buffer_pool_acquire_buffer(pool_.get(), &buffer, nullptr);
    return cudagray::Ref<GstBuffer>(buffer);
  }

  cudagray::Ref<GstBuffer> acquire() const {
    cudagray::Ref<GstBuffer> buffer = try_acquire();
    require(buffer != nullptr);
    return buffer;
  }

 private:
  static constexpr GstAllocationParams kNoParams{};

  static void require(bool condition) {
    if (!condition) {
      throw std::runtime_error("no usable pool was proposed");
    }
  }

  cudagray::Ref<GstBufferPool> pool_;
};
