#pragma once

#include <memory>

#include "runtime/library.h"

namespace tvm::runtime {

/// A function of the library's manifest, made safe to call with any tensors. Those that generated
/// code cannot take as they are (strided, unaligned, or sharing memory with an output) are passed
/// as copies, and outputs among them are copied back.
PackedFunc KernelFunction(const std::shared_ptr<const Library>& library, const FunctionInfo& info);

}  // namespace tvm::runtime
