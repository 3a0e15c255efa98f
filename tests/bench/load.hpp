#pragma once

// Queues 20 ms of kernels on the default stream. As a model's matrix products do, they leave no
// room on the GPU until a block ends, which takes 250 µs.
void launch_batch(int multiprocessors, int threads_of_each);
