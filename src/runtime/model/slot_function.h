#pragma once

#include <cstdint>

#include "runtime/services.h"

namespace tvm::runtime {

/// Generated code that takes an address or an integer for each parameter, and checks nothing.
using SlotFunction = int (*)(const int64_t* arguments);

inline int64_t AsArgument(const void* address) { return reinterpret_cast<intptr_t>(address); }

/// Throws the error that the function raises.
inline void CallSlotFunction(SlotFunction function, const int64_t* arguments) {
  struct Call {
    SlotFunction function;
    const int64_t* arguments;
  } call{function, arguments};
  const abi::Function forward = [](void* handle, const abi::Any*, int32_t, abi::Any*) {
    const auto* pending = static_cast<const Call*>(handle);
    return pending->function(pending->arguments);
  };
  CallGenerated(forward, {}, &call);
}

}  // namespace tvm::runtime
