#pragma once

#include "kernels/contraction.h"
#include "target/target.h"
#include "tir/builder.h"

// A tall product may compute its left operand, a few rows at a time, into a block that stays in
// cache while every panel passes over it. So a batch norm, an activation or a scaling before a 1x1
// convolution takes no pass over memory.

namespace tvm::kernels::cpu {

/// Each block fetches all the weights, which this many rows hide.
inline constexpr int64_t kRowsPerBlock = 48;

/// Whether the product has the shape for that, whatever its left operand.
bool CanStage(const Contraction& product, const target::CpuFacts& cpu);

/// Whether the left operand of a product that can be staged is as well read where it lies.
bool IsPlainRead(const Contraction& product, const target::CpuFacts& cpu);

/// Computes `rows` rows from `first` on, which are at most `capacity`, of a product in loop order.
/// Gives its left operand as a read of that block.
tir::Expr StageRows(tir::Builder& code, const Contraction& product, const tir::Expr& first,
                    const tir::Expr& rows, int64_t capacity, const target::CpuFacts& cpu);

}  // namespace tvm::kernels::cpu
