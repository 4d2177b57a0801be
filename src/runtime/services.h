#pragma once

#include <span>
#include <string>
#include <string_view>

#include "runtime/abi.h"

namespace tvm::runtime {

/// The table that the loader gives to every library.
const abi::Services& RuntimeServices();

/// Puts values into a message, as `raise_error` does.
std::string FormatMessage(std::string_view message, std::span<const int64_t> values);

/// Calls generated code, and throws the error that it raises, or the exception of a packed function
/// that it calls.
abi::Any CallGenerated(abi::Function function, std::span<const abi::Any> arguments,
                       void* handle = nullptr);

}  // namespace tvm::runtime
