#pragma once

#include <cstdint>
#include <vector>

#include "te/definition.h"

// Guesses at sizes and strides, for cost formulas. They decide how fast a kernel is, and never
// what it computes.

namespace tvm::kernels {

inline int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// The value of an integer expression when its variables have typical sizes.
int64_t Estimate(const tir::Expr& size);
/// The number of points in a box.
int64_t EstimateVolume(const std::vector<tir::Expr>& extents);

/// How many elements apart the addresses of `load` are, for neighbouring values of `var`.
int64_t EstimateStride(const tir::Load& load, const tir::Var& var);
/// The largest stride of any load in `expr`. Vectors along `var` are cheap if it is 0 or 1.
int64_t LargestStride(const tir::Expr& expr, const tir::Var& var);

/// `axes` in the order in which loops should nest to read the loads of `expr` in sequence.
std::vector<te::Axis> InMemoryOrder(std::vector<te::Axis> axes, const tir::Expr& expr);

/// About how many instructions evaluate `expr` once.
int64_t EstimateInstructions(const tir::Expr& expr);

}  // namespace tvm::kernels
