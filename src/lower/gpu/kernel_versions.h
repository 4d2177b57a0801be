#pragma once

#include <vector>

#include "lower/gpu/launch.h"

namespace tvm::lower {

/// Finishes a kernel, adds it to `kernels`, and gives the host's code that launches it. With
/// symbolic sizes there may be two versions, and the host chooses: one for sizes that are positive
/// and keep indices in int32 and the grid in its limits, and one for any sizes.
tir::Stmt LaunchVersions(const Grid& grid, const FailureReport& report,
                         const runtime::GpuLimits& limits, std::vector<DeviceKernel>& kernels);

}  // namespace tvm::lower
