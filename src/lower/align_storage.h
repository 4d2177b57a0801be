#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Pads allocations to the strides that `schedule::StorageAlign` asked for. Runs once they are
/// shrunk. It leaves a buffer alone if no padding gives that stride, if the stride is symbolic, or
/// if an access relies on where its elements are.
tir::PrimFunc AlignStorage(const tir::PrimFunc& func);

}  // namespace tvm::lower
