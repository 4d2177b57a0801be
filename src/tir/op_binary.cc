#include "support/error.h"
#include "tir/op.h"
#include "tir/operand.h"
#include "tir/spelling.h"

namespace tvm::tir {
namespace {

bool IsBitwise(BinaryOp op) { return op >= BinaryOp::kAnd && op <= BinaryOp::kXor; }

bool IsCommutative(BinaryOp op) {
  return op == BinaryOp::kAdd || op == BinaryOp::kMul || IsBitwise(op);
}

/// A mask such as 0x80000000 is meant for its bits, whatever the signedness of the other operand.
Expr ConformTo(BinaryOp op, DataType dtype, Expr operand) {
  if (operand.dtype() == dtype) return operand;
  const bool is_mask = IsBitwise(op) && dtype.is_integer() && operand.As<IntImm>() != nullptr;
  return is_mask ? IntConst(dtype, *AsInt(operand))
                 : Conform(NameOf(op), dtype, std::move(operand));
}

/// `x op constant` if that needs no operation, or else an undefined expression.
Expr DropIdentity(BinaryOp op, const Expr& x, const Expr& constant) {
  if (x.dtype().is_floating()) {
    const bool scales = op == BinaryOp::kMul || op == BinaryOp::kDiv;
    return scales && AsFloat(constant) == 1.0 ? x : Expr();
  }
  const int64_t value = *AsInt(constant);
  const bool all_ones = value == WrapTo(x.dtype(), -1);
  switch (op) {
    case BinaryOp::kAdd:
    case BinaryOp::kSub:
    case BinaryOp::kXor:
    case BinaryOp::kShiftLeft:
    case BinaryOp::kShiftRight:
      return value == 0 ? x : Expr();
    case BinaryOp::kMul:
    case BinaryOp::kDiv:
    case BinaryOp::kFloorDiv:
      return value == 1 ? x : value == 0 ? constant : Expr();
    case BinaryOp::kMod:
    case BinaryOp::kFloorMod:
      return value == 0 || value == 1 ? IntConst(x.dtype(), 0) : Expr();
    case BinaryOp::kAnd:
      return all_ones ? x : value == 0 ? constant : Expr();
    case BinaryOp::kOr:
      return value == 0 ? x : all_ones ? constant : Expr();
    default:
      return {};
  }
}

}  // namespace

Expr MakeBinary(BinaryOp op, Expr a, Expr b) {
  const DataType dtype = CommonType(NameOf(op), a, b);
  a = ConformTo(op, dtype, std::move(a));
  b = ConformTo(op, dtype, std::move(b));
  if (!Accepts(op, dtype)) throw InternalError(NameOf(op), " does not apply to ", dtype, ": ", a);
  const DataType result = IsComparison(op) ? DataType::Bool(dtype.lanes()) : dtype;

  const std::optional<Scalar> a_value = AsScalar(a);
  const std::optional<Scalar> b_value = AsScalar(b);
  if (a_value && b_value) return FromScalar(result, ApplyBinary(op, dtype, *a_value, *b_value));
  if (b_value || (a_value && IsCommutative(op))) {
    Expr simpler = b_value ? DropIdentity(op, a, b) : DropIdentity(op, b, a);
    if (simpler.defined()) return simpler;
  }
  return Binary{{result}, op, std::move(a), std::move(b)};
}

Expr operator+(Expr a, Expr b) { return MakeBinary(BinaryOp::kAdd, std::move(a), std::move(b)); }
Expr operator-(Expr a, Expr b) { return MakeBinary(BinaryOp::kSub, std::move(a), std::move(b)); }
Expr operator*(Expr a, Expr b) { return MakeBinary(BinaryOp::kMul, std::move(a), std::move(b)); }

Expr operator-(Expr a) {
  RequireDefined("negation", a);
  // Subtracting from +0 would leave +0 positive.
  Expr zero = Const(a.dtype(), -0.0);
  return std::move(zero) - std::move(a);
}

Expr operator/(Expr a, Expr b) {
  const bool is_true_division = CommonType("division", a, b).is_floating();
  return MakeBinary(is_true_division ? BinaryOp::kDiv : BinaryOp::kFloorDiv, std::move(a),
                    std::move(b));
}

Expr operator%(Expr a, Expr b) {
  return MakeBinary(BinaryOp::kFloorMod, std::move(a), std::move(b));
}

Expr CeilDiv(Expr a, Expr b) {
  Expr padded = std::move(a) + (b - 1);
  return std::move(padded) / std::move(b);
}

Expr Min(Expr a, Expr b) { return MakeBinary(BinaryOp::kMin, std::move(a), std::move(b)); }
Expr Max(Expr a, Expr b) { return MakeBinary(BinaryOp::kMax, std::move(a), std::move(b)); }

Expr Equal(Expr a, Expr b) { return MakeBinary(BinaryOp::kEqual, std::move(a), std::move(b)); }

Expr NotEqual(Expr a, Expr b) {
  return MakeBinary(BinaryOp::kNotEqual, std::move(a), std::move(b));
}

Expr operator<(Expr a, Expr b) { return MakeBinary(BinaryOp::kLess, std::move(a), std::move(b)); }

Expr operator<=(Expr a, Expr b) {
  return MakeBinary(BinaryOp::kLessEqual, std::move(a), std::move(b));
}

Expr operator>(Expr a, Expr b) { return std::move(b) < std::move(a); }
Expr operator>=(Expr a, Expr b) { return std::move(b) <= std::move(a); }
Expr operator&&(Expr a, Expr b) { return MakeBinary(BinaryOp::kAnd, std::move(a), std::move(b)); }
Expr operator||(Expr a, Expr b) { return MakeBinary(BinaryOp::kOr, std::move(a), std::move(b)); }

Expr operator!(Expr a) {
  RequireDefined("not", a);
  if (!a.dtype().is_bool()) throw InternalError("not needs bool, but ", a, " is ", a.dtype());
  return MakeBinary(BinaryOp::kXor, std::move(a), BoolConst(true));
}

Expr Product(const std::vector<Expr>& factors) {
  Expr product = 1;
  for (const Expr& factor : factors) product = std::move(product) * factor;
  return product;
}

Expr Flatten(const std::vector<Expr>& indices, const std::vector<Expr>& shape) {
  if (indices.size() != shape.size()) {
    throw InternalError("the indices ", ListText(indices), " do not fit ", ListText(shape));
  }
  Expr position = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    position = std::move(position) * shape[axis] + indices[axis];
  }
  return position;
}

std::vector<Expr> Unflatten(Expr position, const std::vector<Expr>& shape) {
  std::vector<Expr> indices(shape.size());
  for (size_t axis = shape.size(); axis-- > 1;) {
    indices[axis] = position % shape[axis];
    position = std::move(position) / shape[axis];
  }
  if (!shape.empty()) indices[0] = std::move(position);
  return indices;
}

}  // namespace tvm::tir
