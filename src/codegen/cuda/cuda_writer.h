#pragma once

#include <span>
#include <string>

#include "lower/gpu/device_kernel.h"
#include "target/target.h"

namespace tvm::codegen {

/// A kernel with more shared memory than this must ask for all of it when it is launched.
inline constexpr int64_t kCudaStaticSharedBytes = 48 << 10;

/// One translation unit of CUDA C++.
std::string CudaSource(std::span<const lower::DeviceKernel> kernels, const target::GpuFacts& gpu);

}  // namespace tvm::codegen
