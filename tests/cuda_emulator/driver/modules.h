#pragma once

#include <cuda.h>

#include <functional>

namespace cuda_emulator {

/// Checks a launch against the limits and copies its arguments. The result runs it.
std::function<void()> PrepareLaunch(const CUDA_KERNEL_NODE_PARAMS& parameters);

}  // namespace cuda_emulator
