#pragma once

#include "runtime/device_api.h"

namespace tvm::runtime {

/// The host, whose buffer handles are plain addresses.
DeviceApi& CpuDevice();

}  // namespace tvm::runtime
