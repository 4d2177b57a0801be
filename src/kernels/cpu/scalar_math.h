#pragma once

#include "kernels/computation.h"

namespace tvm::kernels::cpu {

/// Whether a computation calls the C library, one element at a time, more often than goes
/// unnoticed.
bool CallsScalarMath(const Computation& computation);

}  // namespace tvm::kernels::cpu
