#pragma once

#include "tir/expr.h"

// Conversions of float16 and bfloat16. Where the machine has no instruction, compilers call helpers
// that a process need not have loaded, so we convert with integer arithmetic instead.

namespace tvm::codegen {

/// Who converts between float16 and float32. bfloat16 is arithmetic unless it is named.
enum class Float16Casts { kBackend, kBackendWithBfloat16, kArithmetic };

inline bool IsHalf(DataType dtype) { return dtype.is_floating() && dtype.bits() == 16; }

/// The value as a float32, exactly.
tir::Expr WidenHalf(const tir::Expr& value, Float16Casts casts);

/// A number or bool that is not itself a half, rounded to the nearest `dtype` with ties to even.
tir::Expr NarrowToHalf(DataType dtype, const tir::Expr& value, Float16Casts casts);

}  // namespace tvm::codegen
