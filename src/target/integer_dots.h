#pragma once

#include "target/target.h"

namespace tvm::target {

/// Whether the target's code has instructions for `dot` on its widest vectors, if only a short
/// sequence of them. Otherwise a dot product is no faster than its multiplications in int32.
bool HasInstructionsFor(IntegerDot dot, const Target& target);

}  // namespace tvm::target
