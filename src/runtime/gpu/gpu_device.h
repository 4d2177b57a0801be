#pragma once

#include "runtime/device_api.h"

namespace tvm::runtime {

/// The GPUs of one of kGpuKinds. A buffer's handle is a GpuAddress.
///
/// A copy to the host or to another device throws if the source comes from a call that failed, and
/// else if any call of this thread has. A strided tensor on a GPU is copied by way of the host.
DeviceApi& GpuDevice(DLDeviceType kind);

}  // namespace tvm::runtime
