#pragma once

#include <optional>
#include <vector>

#include "tir/expr.h"

// Builds expressions. Each function checks its operands' types, folds constants and drops exact
// identities (x + 0 and x * 0 on integers, x * 1). An integer constant takes the type of the other
// operand, and a scalar beside a vector is broadcast. Any other mismatch is an internal error.

namespace tvm::tir {

/// A constant of any numeric type, or of bool. A vector type gives a broadcast.
Expr Const(DataType dtype, double value);
/// As `Const`, for integers that a double cannot hold.
Expr IntConst(DataType dtype, int64_t value);
Expr BoolConst(bool value);
/// The least and greatest values of a type. For floats these are the infinities.
Expr Lowest(DataType dtype);
Expr Highest(DataType dtype);

/// The value of an integer or bool constant, or of a broadcast of one.
std::optional<int64_t> AsInt(const Expr& expr);
std::optional<double> AsFloat(const Expr& expr);
inline bool IsInt(const Expr& expr, int64_t value) { return AsInt(expr) == value; }

inline bool IsComparison(BinaryOp op) {
  return op >= BinaryOp::kEqual && op <= BinaryOp::kLessEqual;
}

Expr MakeBinary(BinaryOp op, Expr a, Expr b);
Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
Expr operator-(Expr a);
/// Floor division on integers, and true division on floats.
Expr operator/(Expr a, Expr b);
/// The remainder of floor division.
Expr operator%(Expr a, Expr b);
Expr CeilDiv(Expr a, Expr b);
Expr Min(Expr a, Expr b);
Expr Max(Expr a, Expr b);

Expr Equal(Expr a, Expr b);
Expr NotEqual(Expr a, Expr b);
Expr operator<(Expr a, Expr b);
Expr operator<=(Expr a, Expr b);
Expr operator>(Expr a, Expr b);
Expr operator>=(Expr a, Expr b);
Expr operator&&(Expr a, Expr b);
Expr operator||(Expr a, Expr b);
/// An exclusive or with true.
Expr operator!(Expr a);

Expr CastTo(DataType dtype, Expr value);
Expr Reinterpret(DataType dtype, Expr value);
Expr MakeSelect(Expr condition, Expr true_value, Expr false_value);
Expr IfThenElse(Expr condition, Expr true_value, Expr false_value);
Expr MakeLoad(Buffer buffer, std::vector<Expr> indices, Expr mask = {});
Expr MakeRamp(Expr base, Expr stride, int lanes);
Expr MakeBroadcast(Expr value, int lanes);
Expr MakeLet(Var var, Expr value, Expr body);
/// Any intrinsic but `kReinterpret`. The result's type follows from the arguments.
Expr MakeCall(Intrinsic op, std::vector<Expr> args);
/// The address of an element.
inline Expr AddressOf(Expr load) { return MakeCall(Intrinsic::kAddressOf, {std::move(load)}); }
/// a * b + c, for integers too.
Expr MulAdd(Expr a, Expr b, Expr c);

/// The product of the factors, or 1 if there are none.
Expr Product(const std::vector<Expr>& factors);
/// The row-major position of `indices` in `shape`.
Expr Flatten(const std::vector<Expr>& indices, const std::vector<Expr>& shape);
/// The indices of a position that lies inside `shape`.
std::vector<Expr> Unflatten(Expr position, const std::vector<Expr>& shape);

}  // namespace tvm::tir
