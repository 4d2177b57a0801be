#pragma once

#include "runtime/model/executor.h"

namespace tvm::runtime {

/// Makes one call, waiting for each launch, and gives [seconds, launches, scratch].
///
///   launch   [number, symbol, kernel, origin, start, seconds, Counted, operations, bytes]
///   scratch  [name, buffer, offset, bytes, first launch, last launch], as it was when last made
///
/// If the library has no work section, launches end after their seconds, and scratch is None.
Array ProfileCall(Executor& executor, TVMArgs inputs);

}  // namespace tvm::runtime
