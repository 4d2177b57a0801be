#include <cmath>

#include "support/error.h"
#include "tir/op.h"
#include "tir/operand.h"

namespace tvm::tir {
namespace {

const Expr& WithoutBroadcast(const Expr& expr) {
  const auto* broadcast = expr.As<Broadcast>();
  return broadcast != nullptr ? broadcast->value : expr;
}

}  // namespace

Expr Const(DataType dtype, double value) {
  return FromScalar(dtype, ApplyCast(dtype, DataType::Float(64), Scalar::Real(value)));
}

Expr IntConst(DataType dtype, int64_t value) {
  return FromScalar(dtype, ApplyCast(dtype, kIndexType, Scalar::Integer(value)));
}

Expr BoolConst(bool value) { return IntImm{{DataType::Bool()}, value ? 1 : 0}; }

Expr Lowest(DataType dtype) { return Const(dtype, dtype.is_bool() ? 0 : -INFINITY); }

Expr Highest(DataType dtype) { return Const(dtype, INFINITY); }

std::optional<int64_t> AsInt(const Expr& expr) {
  const auto* constant = WithoutBroadcast(expr).As<IntImm>();
  return constant != nullptr ? std::optional(constant->value) : std::nullopt;
}

std::optional<double> AsFloat(const Expr& expr) {
  const auto* constant = WithoutBroadcast(expr).As<FloatImm>();
  return constant != nullptr ? std::optional(constant->value) : std::nullopt;
}

std::optional<Scalar> AsScalar(const Expr& expr) {
  const Expr& lane = WithoutBroadcast(expr);
  if (const auto* integer = lane.As<IntImm>()) return Scalar::Integer(integer->value);
  if (const auto* real = lane.As<FloatImm>()) return Scalar::Real(real->value);
  return std::nullopt;
}

Expr FromScalar(DataType dtype, Scalar value) {
  if (dtype.is_void()) throw InternalError("a constant has no type");
  if (!dtype.is_scalar()) return Broadcast{{dtype}, FromScalar(dtype.element_of(), value)};
  if (dtype.is_floating()) return FloatImm{{dtype}, value.real()};
  return IntImm{{dtype}, value.integer()};
}

}  // namespace tvm::tir
