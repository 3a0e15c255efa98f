#pragma once

#include <cuda_runtime_api.h>

#include "support/ways.hpp"

bool is_pinned(GstBuffer* buffer);

Ref<GstBuffer> store_in_pinned_memory(const Rig& rig, Bytes bytes);
