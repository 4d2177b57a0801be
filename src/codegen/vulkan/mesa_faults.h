#pragma once

#include "lower/gpu/device_kernel.h"

namespace tvm::codegen {

/// The kernel's body, with the operations that Mesa 22 gets wrong written in ways that it gets
/// right. Runs last, since simplification would undo it.
tir::Stmt AvoidMesaFaults(const lower::DeviceKernel& kernel);

}  // namespace tvm::codegen
