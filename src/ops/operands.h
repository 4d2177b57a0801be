#pragma once

#include <string>
#include <vector>

#include "graph/operator.h"
#include "tir/op.h"

// The vocabulary of operator definitions: how they check their operands, and the precision in
// which they compute.

namespace tvm::ops {

using graph::Attributes;
using graph::Exprs;
using graph::Ints;
using graph::Operands;
using graph::Operator;
using te::Indices;
using te::Shape;
using te::Tensor;
using tir::BinaryOp;
using tir::Expr;

inline int RankOf(const Tensor& tensor) { return static_cast<int>(tensor->shape.size()); }

/// The attribute "axis", which must be an axis of `tensor`.
int AxisOf(const Operands& operands, const Tensor& tensor);
bool Flag(const Operands& operands, const std::string& name);

void ExpectFloating(const Tensor& tensor);
void ExpectSameDtype(const Tensor& a, const Tensor& b);
void ExpectRankAtLeast(const Tensor& tensor, int rank);
void ExpectLength(const std::string& name, size_t length, size_t expected);

/// Requires `condition`. The message shows one of `shapes` at each `[]`.
void RequireOfShapes(Operands& operands, const Expr& condition, std::string message,
                     const std::vector<Shape>& shapes);

/// The one element of a tensor that must have exactly one.
Expr OnlyElement(Operands& operands, const Tensor& tensor, const std::string& role);

/// A 16-bit float as a float32, in which it is computed. Any other value stays as it is.
Expr Widened(const Expr& value);
/// `tensor` if it has this dtype, or else a stage that converts it.
Tensor Narrowed(Operands& operands, const Tensor& tensor, DataType dtype);
/// A constant of the type of `like`.
inline Expr Like(const Expr& like, double value) { return tir::Const(like.dtype(), value); }

Indices WithoutAxis(Indices indices, int axis);
Indices WithAxis(Indices indices, int axis, Expr index);
Indices Replaced(Indices indices, int axis, Expr index);
/// The items in [begin, end).
Indices Part(const Indices& indices, int begin, int end);
Indices Joined(Indices first, const Indices& second);

}  // namespace tvm::ops
