#pragma once

#include <span>

#include "runtime/abi.h"

namespace tvm::runtime {

/// The table that the loader gives to every library.
const abi::Services& RuntimeServices();

/// Calls generated code, and throws the error that it raises.
abi::Any CallGenerated(abi::Function function, std::span<const abi::Any> arguments,
                       void* handle = nullptr);

}  // namespace tvm::runtime
