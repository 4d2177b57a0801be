#pragma once

#include <optional>
#include <string_view>

#include "tir/scalar.h"

// How the constructors of tir/op.h read and reconcile their operands.

namespace tvm::tir {

/// The value of a constant, or of a broadcast of one.
std::optional<Scalar> AsScalar(const Expr& expr);
Expr FromScalar(DataType dtype, Scalar value);

/// Throws if an operand of `operation` is undefined.
void RequireDefined(std::string_view operation, const Expr& operand);

/// `operand` with the type `dtype`: an integer constant is converted, and a scalar is broadcast.
/// Throws at any other mismatch.
Expr Conform(std::string_view operation, DataType dtype, Expr operand);

/// The type to which both operands should conform.
DataType CommonType(std::string_view operation, const Expr& a, const Expr& b);

/// Whether `op` applies to operands of `dtype`.
bool Accepts(BinaryOp op, DataType dtype);
/// Whether `op` takes this many operands.
bool HasArity(Intrinsic op, size_t count);

}  // namespace tvm::tir
