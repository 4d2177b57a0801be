#pragma once

#include "graph/builder.h"

// Other expressions for the same sizes.

namespace tvm::graph {

/// The same tensor, under a shape that the caller knows to be equal.
Value Respell(Builder& builder, const Value& value, const Exprs& shape);

/// Whether a size is too long an expression to reason about. Sizes are computed from one another,
/// so along a chain of nodes they would grow without end, and often exponentially.
bool IsTooLong(const tir::Expr& size);

/// The size, or a new symbol for it if it is too long. This is for importers, since a pass must
/// leave types as they are.
tir::Expr Shortened(Builder& builder, const tir::Expr& size);

/// The same tensor, with each dimension `Shortened`.
Value WithShortSizes(Builder& builder, const Value& value);

}  // namespace tvm::graph
