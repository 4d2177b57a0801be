#pragma once

#include <span>

#include "runtime/abi.h"

// The functions that generated code calls by name. As the services of abi.h, but these throw.

namespace tvm::runtime {

abi::Any CallRegisteredFunction(const char* name, std::span<const abi::Any> arguments);

void* FindCFunction(const char* name);

}  // namespace tvm::runtime
