#pragma once

#include <cuda_runtime_api.h>

#include "support/memory_paths.hpp"

bool is_pinned(GstBuffer* buffer);

Ref<GstBuffer> store_in_pinned_memory(const Rig& rig, Bytes bytes);
