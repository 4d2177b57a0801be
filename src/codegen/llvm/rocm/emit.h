#pragma once

#include <llvm-c/Types.h>

#include <span>

#include "lower/gpu/device_kernel.h"
#include "target/target.h"

namespace tvm::codegen {

/// Adds the kernels to an empty module that has AMDGPU's data layout. They call no function.
void EmitAmdgpuKernels(std::span<const lower::DeviceKernel> kernels, const target::GpuFacts& gpu,
                       LLVMModuleRef module);

}  // namespace tvm::codegen
