#pragma once

#include <optional>

#include "lower/gpu/grid.h"
#include "tir/op.h"

namespace tvm::lower {

/// A reduction whose terms threads share, in three steps.
struct FactoredReduction {
  tir::BinaryOp reducer;
  Axes axes;  ///< Those that are reduced over.
  /// Local, with an element for each thread and each iteration of `loops`, in that order.
  tir::Buffer partials;
  std::vector<tir::For> loops;  ///< The serial ones that pick a result. They have no bodies.

  /// 1. The whole nest, in which each thread now gathers its terms in `partial`.
  tir::Stmt accumulate;
  tir::Expr partial;
  /// 2. What the threads' partial results come to, which is left for the caller to bind.
  tir::Var total;
  /// 3. Stores the total, in one iteration of `loops`. It has the thread loops of the other axes.
  tir::Stmt finish;
};

/// Factors the first block inside `nest` that reduces over that loop and over threads. Gives
/// nothing if there is none whose result can wait for the end of the nest.
std::optional<FactoredReduction> FactorReduction(const tir::Stmt& nest, const Grid& grid);

}  // namespace tvm::lower
