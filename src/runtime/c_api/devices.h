#pragma once

#include <tvm/runtime/c_runtime_api.h>
#include <tvm/runtime/device.h>

#include "runtime/gpu/driver.h"

// Devices and streams, as C names them.

namespace tvm::runtime::c_api {

/// Throws unless there is such a device.
Device DeviceOf(int64_t device_type, int device_id);

/// Sends this thread's work on a device to a stream while it lives. Null changes nothing.
class StreamScope {
 public:
  StreamScope(Device device, TVMStreamHandle stream);
  ~StreamScope();
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;

 private:
  GpuStreams* streams_ = nullptr;
  GpuStream outer_ = 0;
};

}  // namespace tvm::runtime::c_api
