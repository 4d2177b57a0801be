#pragma once

#include <string>
#include <vector>

#include "lower/gpu/device_kernel.h"
#include "target/target.h"

namespace tvm::lower {

struct GpuProgram {
  /// The function with a `kLaunch` in the place of each kernel, in the flat form of lower/lower.h.
  /// A launch names its kernel by its position in `kernels`. Every buffer, those that it allocates
  /// included, is in the GPU's memory, and it touches none of them.
  tir::PrimFunc host;
  std::vector<DeviceKernel> kernels;  ///< Their names start with the function's.
};

/// Makes a kernel of each outermost loop that is bound to blocks or threads. Inside one, a `Tile`
/// is shared by the block's threads, and what stands outside every tile and thread loop runs once
/// for the block. Throws if a tensor is touched outside all kernels, or if a kernel is sure to
/// exceed the GPU's limits. The host checks those that depend on symbolic sizes.
GpuProgram LowerForGpu(const std::string& name, const tir::PrimFunc& func,
                       const target::Target& target);

}  // namespace tvm::lower
