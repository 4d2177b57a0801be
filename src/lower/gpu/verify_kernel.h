#pragma once

#include "lower/gpu/device_kernel.h"

namespace tvm::lower {

/// Checks the promises of device_kernel.h that show in a kernel's structure, and that every thread
/// reaches each barrier. Throws an internal error at the first fault.
void VerifyKernel(const DeviceKernel& kernel);

}  // namespace tvm::lower
