#pragma once

#include <memory>
#include <vector>

#include "runtime/gpu/owned.h"
#include "runtime/opencl/gpu.h"

namespace tvm::runtime::opencl {

struct Kernel final : GpuKernel {
  KernelInfo info;
  Owned<cl_kernel> handle;  ///< It holds its arguments, so one thread at a time may launch it.
};

/// Builds each unit once. An error has the compiler's log.
std::vector<std::unique_ptr<GpuKernel>> BuildKernels(cl_context context, const Device& device,
                                                     const DeviceCode& code);

}  // namespace tvm::runtime::opencl
