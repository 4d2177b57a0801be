#pragma once

#include <tvm/runtime/ndarray.h>

#include <optional>

#include "runtime/gpu/driver.h"

// Handing tensors to other libraries, on the devices whose streams and addresses they understand.

namespace tvm::runtime {

/// Null unless the device exists and has streams.
GpuStreams* StreamsOf(Device device);

/// Readies a tensor on such a device for a library that will read it without asking. So if the call
/// that wrote it can still fail, this waits, and throws the failure.
///
/// `stream`, if any, waits for our work. The memory is reused only after that stream's work if the
/// stream `lasts` as long as the process, and otherwise after the whole device's.
void Lend(const NDArray& tensor, std::optional<GpuStream> stream, bool lasts);

}  // namespace tvm::runtime
