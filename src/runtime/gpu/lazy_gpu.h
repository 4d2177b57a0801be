#pragma once

#include <functional>
#include <memory>

#include "runtime/gpu/driver.h"

namespace tvm::runtime {

/// A device that lasts as long as the process, and passes its work on to what `open` makes when the
/// first arrives. Listing devices then costs none of their memory. If `open` throws, the next call
/// tries again.
Gpu* NewLazyGpu(DLDeviceType kind, GpuInfo info, std::function<std::unique_ptr<Gpu>()> open);

}  // namespace tvm::runtime
