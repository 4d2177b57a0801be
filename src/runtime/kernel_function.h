#pragma once

#include <memory>

#include "runtime/library.h"

namespace tvm::runtime {

/// A function of the library's manifest, made safe to call with any tensors. Those that generated
/// code cannot take as they are (strided, unaligned, sharing memory with an output, or on the host
/// for a GPU's code) are passed as copies, and outputs among them are copied back.
///
/// A GPU's function runs where its first tensor that is not on the host is, or else on device 0.
PackedFunc KernelFunction(const std::shared_ptr<const Library>& library, const FunctionInfo& info);

}  // namespace tvm::runtime
