#pragma once

#include <tvm/runtime/error.h>

#include "support/text.h"

// One constructor for each kind of error: `throw InvalidInput("axis ", axis, " is out of range")`.

namespace tvm {

template <typename... Parts>
Error InvalidInput(const Parts&... parts) {
  return {ErrorKind::kInvalidInput, Text(parts...)};
}

template <typename... Parts>
Error Unsupported(const Parts&... parts) {
  return {ErrorKind::kUnsupported, Text(parts...)};
}

template <typename... Parts>
Error DeviceError(const Parts&... parts) {
  return {ErrorKind::kDevice, Text(parts...)};
}

template <typename... Parts>
Error InternalError(const Parts&... parts) {
  return {ErrorKind::kInternal, Text("internal error in libtvm: ", parts...)};
}

}  // namespace tvm
