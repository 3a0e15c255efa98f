#pragma once

#include "support/buffers.hpp"

// Answers an allocation query as a downstream with memory of its own would: with a pool that hands
// out copies of `model`, metas included.
void offer_copies_of(GstBuffer* model, GstQuery* query);

// Likewise, but the frames are written into the memory of `model` itself.
void offer_memory_of(GstBuffer* model, GstQuery* query);
