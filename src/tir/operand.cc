#include "tir/operand.h"

#include <algorithm>

#include "support/error.h"
#include "tir/op.h"

namespace tvm::tir {

void RequireDefined(std::string_view operation, const Expr& operand) {
  if (!operand.defined()) throw InternalError("an operand of ", operation, " is undefined");
}

Expr Conform(std::string_view operation, DataType dtype, Expr operand) {
  RequireDefined(operation, operand);
  const DataType from = operand.dtype();
  if (from == dtype) return operand;
  if (from.is_scalar() && from == dtype.element_of()) {
    return MakeBroadcast(std::move(operand), dtype.lanes());
  }
  const std::optional<int64_t> value = AsInt(operand);
  if (value && from.is_integer() && (from.is_scalar() || from.lanes() == dtype.lanes()) &&
      (dtype.is_floating() || WrapTo(dtype, *value) == *value)) {
    return FromScalar(dtype, ApplyCast(dtype, from, Scalar::Integer(*value)));
  }
  throw InternalError(operation, " needs ", dtype, ", but ", operand, " is ", from);
}

DataType CommonType(std::string_view operation, const Expr& a, const Expr& b) {
  RequireDefined(operation, a);
  RequireDefined(operation, b);
  if (a.dtype() == b.dtype()) return a.dtype();
  // Between two integer constants, the one with the index type was a plain number in the source.
  const auto firmness = [](const Expr& operand) {
    if (!operand.dtype().is_integer() || !AsInt(operand)) return 2;
    return operand.dtype().element_of() == kIndexType ? 0 : 1;
  };
  const DataType firmer = firmness(a) >= firmness(b) ? a.dtype() : b.dtype();
  return firmer.with_lanes(std::max(a.dtype().lanes(), b.dtype().lanes()));
}

bool HasArity(Intrinsic op, size_t count) {
  switch (op) {
    case Intrinsic::kPow:
    case Intrinsic::kLoadOr:
    case Intrinsic::kCheckedIndex:
      return count == 2;
    case Intrinsic::kMulAdd:
    case Intrinsic::kDotHalves:
    case Intrinsic::kDotBytes:
    case Intrinsic::kDotMixedBytes:
    case Intrinsic::kDotSmallBytes:
    case Intrinsic::kIfThenElse:
      return count == 3;
    default:
      return count == 1;
  }
}

bool Accepts(BinaryOp op, DataType dtype) {
  if (dtype.is_integer()) return true;
  if (dtype.is_floating()) return op < BinaryOp::kAnd;
  if (dtype.is_bool()) return op >= BinaryOp::kMin && op <= BinaryOp::kXor;
  return dtype.is_handle() && (op == BinaryOp::kEqual || op == BinaryOp::kNotEqual);
}

}  // namespace tvm::tir
