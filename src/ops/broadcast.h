#pragma once

#include "ops/operands.h"

// NumPy's broadcasting, over dimensions that may only be known at run time.

namespace tvm::ops {

/// The shape that both broadcast to, if they are compatible.
Shape CommonShape(const Shape& a, const Shape& b);
/// As `CommonShape`, and requires that they are compatible.
Shape BroadcastShapes(Operands& operands, const Shape& a, const Shape& b);
/// Requires that `from` broadcasts to exactly `to`.
void RequireBroadcastable(Operands& operands, const Shape& from, const Shape& to);

/// Where a tensor of shape `from` holds the element at `indices` of its broadcast to `to`.
Indices BroadcastIndices(const Shape& from, const Shape& to, const Indices& indices);
/// That element.
inline Expr BroadcastLoad(const Tensor& tensor, const Shape& to, const Indices& indices) {
  return tensor(BroadcastIndices(tensor->shape, to, indices));
}

}  // namespace tvm::ops
