#pragma once

#include <string>

#include "lower/gpu/device_kernel.h"
#include "lower/gpu/grid.h"
#include "lower/gpu/record_failures.h"
#include "runtime/gpu/limits.h"

namespace tvm::lower {

/// Both sides of a kernel's call.
struct Launch {
  DeviceKernel kernel;
  /// Those of `kLaunch`, after the kernel's position.
  std::vector<tir::Expr> arguments;
};

/// Takes the shared buffers and the parameters out of a grid that is fully lowered. A scalar of any
/// type travels as an int64. Throws if the kernel exceeds the limits on memory or arguments.
Launch MakeLaunch(Grid grid, const FailureReport& report, const runtime::GpuLimits& limits);

}  // namespace tvm::lower
