#pragma once

#include <tvm/runtime/data_type.h>

#include <cstdint>
#include <variant>
#include <vector>

#include "tir/function.h"

namespace tvm::tir {

/// A dense array that the caller owns.
struct ArrayArgument {
  void* data;
  std::vector<int64_t> shape;
  /// If false, reading an element before writing it is trapped.
  bool initialized = true;
};

using Argument = std::variant<ArrayArgument, int64_t, double>;

/// Runs a function in any form, slowly. Throws at an access out of bounds, a read of uninitialized
/// memory, or a conflict between iterations of a parallel, vectorized or GPU loop, or between
/// points of a `Tile`. Threads may share the terms of a block's reduction, and the work of an inner
/// loop on their own axis.
void Interpret(const PrimFunc& func, const std::vector<Argument>& arguments);

}  // namespace tvm::tir
