#include "codegen/expand_operations.h"

#include <cmath>

#include "lower/let_chain.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using lower::LetChain;

bool IsOrdinaryConstant(const Expr& expr) {
  std::optional<double> value = AsFloat(expr);
  return value && !std::isnan(*value);
}

/// x86's min and max give their second operand if either is NaN, as the first select here does.
Expr Extremum(BinaryOp op, Expr first, Expr second) {
  if (IsOrdinaryConstant(second)) std::swap(first, second);
  LetChain let;
  Expr a = let.Bind("a", first);
  Expr b = let.Bind("b", second);
  Expr result = MakeSelect(op == BinaryOp::kMin ? a < b : a > b, a, b);
  return let.Finish(IsOrdinaryConstant(first) ? result : MakeSelect(NotEqual(a, a), a, result));
}

/// Whether truncating division, which left `remainder`, rounded up.
Expr RoundedUp(const Expr& remainder, const Expr& divisor) {
  Expr zero = Const(divisor.dtype(), 0);
  return NotEqual(remainder, zero) && NotEqual(remainder < zero, divisor < zero);
}

/// Has the sign of the divisor, even when it is zero.
Expr FloatFloorMod(const Expr& a, const Expr& b) {
  LetChain let;
  Expr divisor = let.Bind("divisor", b);
  Expr remainder = let.Bind("remainder", MakeBinary(BinaryOp::kMod, a, divisor));
  Expr zero = Const(b.dtype(), 0);
  return let.Finish(
      MakeSelect(Equal(remainder, zero), MakeSelect(divisor < zero, -zero, zero),
                 MakeSelect(RoundedUp(remainder, divisor), remainder + divisor, remainder)));
}

Expr ExpandFloatBinary(const Expr& expr, const Binary& binary, NativeOperations native) {
  switch (binary.op) {
    case BinaryOp::kMin:
    case BinaryOp::kMax:
      return native.extrema ? expr : Extremum(binary.op, binary.a, binary.b);
    case BinaryOp::kFloorDiv:
      return MakeCall(Intrinsic::kFloor, {MakeBinary(BinaryOp::kDiv, binary.a, binary.b)});
    case BinaryOp::kFloorMod:
      return FloatFloorMod(binary.a, binary.b);
    default:
      return expr;
  }
}

Expr SaturatingCast(DataType dtype, const Expr& value) {
  DataType from = value.dtype();
  // Both are zero or powers of two, so every float type holds them exactly.
  double end = std::ldexp(1.0, dtype.bits() - (dtype.is_int() ? 1 : 0));
  Expr lowest = Const(from, dtype.is_int() ? -end : 0.0);
  LetChain let;
  Expr x = let.Bind("x", value);
  Expr too_large = let.Bind("too_large", x >= Const(from, end));
  Expr raised = MakeSelect(x < lowest, lowest, x);
  Expr in_range = MakeSelect(too_large || NotEqual(x, x), Const(from, 0), raised);
  return let.Finish(MakeSelect(too_large, Highest(dtype), CastTo(dtype, in_range)));
}

Expr ExpandCast(DataType dtype, Expr value, Float16Casts casts) {
  if (IsHalf(value.dtype())) value = WidenHalf(value, casts);
  if (IsHalf(dtype)) return NarrowToHalf(dtype, value, casts);
  if (dtype.is_bool()) return NotEqual(value, Const(value.dtype(), 0));
  if (dtype.is_integer() && value.dtype().is_floating()) return SaturatingCast(dtype, value);
  return CastTo(dtype, value);
}

Expr ExpandDivision(const Binary& division) {
  LetChain let;
  Expr a = let.Bind("dividend", division.a);
  Expr b = let.Bind("divisor", division.b);
  // Dividing by -1 can overflow. It and 0 give the product as the quotient, and no remainder.
  Expr special = Equal(b, 0);
  if (b.dtype().is_int()) special = special || Equal(b, -1);
  Expr divisor = let.Bind("safe_divisor", MakeSelect(special, Const(b.dtype(), 1), b));
  Expr quotient = MakeSelect(special, a * b, MakeBinary(BinaryOp::kDiv, a, divisor));
  Expr remainder = let.Bind("remainder", MakeBinary(BinaryOp::kMod, a, divisor));
  Expr rounded_up = RoundedUp(remainder, divisor);
  switch (division.op) {
    case BinaryOp::kDiv:
      return let.Finish(quotient);
    case BinaryOp::kMod:
      return let.Finish(remainder);
    case BinaryOp::kFloorDiv:
      return let.Finish(quotient - CastTo(a.dtype(), rounded_up));
    default:
      return let.Finish(MakeSelect(rounded_up, remainder + divisor, remainder));
  }
}

Expr ExpandOperation(const Expr& expr, NativeOperations native) {
  if (const auto* cast = expr.As<Cast>()) {
    // A dimension may hold such a cast, and rebuilding it would make its buffer another one.
    if (cast->dtype.is_integer() && !cast->value.dtype().is_floating()) return expr;
    return ExpandCast(cast->dtype, cast->value, native.float16_casts);
  }
  if (const auto* constant = expr.As<FloatImm>(); constant && IsHalf(constant->dtype)) {
    return Call{
        {constant->dtype}, Intrinsic::kReinterpret, {Reinterpret(DataType::UInt(16), expr)}};
  }
  const auto* binary = expr.As<Binary>();
  return binary && binary->dtype.is_floating() ? ExpandFloatBinary(expr, *binary, native) : expr;
}

}  // namespace

Stmt ExpandOperations(const Stmt& stmt, NativeOperations native) {
  return RewriteExprs(stmt, [&](const Expr& expr) { return ExpandOperation(expr, native); });
}

Expr ExpandDimension(const Expr& dimension) {
  return RewriteExprs(dimension, [](const Expr& expr) {
    const auto* binary = expr.As<Binary>();
    bool divides = binary && binary->dtype.is_integer() &&
                   (binary->op == BinaryOp::kDiv || binary->op == BinaryOp::kMod ||
                    binary->op == BinaryOp::kFloorDiv || binary->op == BinaryOp::kFloorMod);
    return divides ? ExpandDivision(*binary) : expr;
  });
}

}  // namespace tvm::codegen
