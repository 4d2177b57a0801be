#pragma once

#include <dlpack/dlpack.h>

namespace tvm::runtime {

/// A kind of device and which one of that kind: {kDLCPU, 0}.
using Device = DLDevice;

}  // namespace tvm::runtime

namespace tvm {
using runtime::Device;
}  // namespace tvm
