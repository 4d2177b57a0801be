#include "lower/expand_math.h"

#include "lower/math/functions.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;
using math::Formula;

using UnaryFunction = Expr (*)(Formula&, const Expr&);
using BinaryFunction = Expr (*)(Formula&, const Expr&, const Expr&);

UnaryFunction FunctionFor(Intrinsic op, bool is_float32) {
  using enum Intrinsic;
  using namespace math;
  switch (op) {
    case kExp:
      return is_float32 ? FastExp : Exp;
    case kLog:
      return is_float32 ? FastLog : Log;
    case kTanh:
      return is_float32 ? FastTanh : Tanh;
    case kErf:
      return is_float32 ? FastErf : Erf;
    case kSin:
      return Sin;
    case kCos:
      return Cos;
    case kTan:
      return Tan;
    case kAsin:
      return Asin;
    case kAcos:
      return Acos;
    case kAtan:
      return Atan;
    case kSinh:
      return Sinh;
    case kCosh:
      return Cosh;
    case kAsinh:
      return Asinh;
    case kAcosh:
      return Acosh;
    case kAtanh:
      return Atanh;
    default:
      return nullptr;
  }
}

Expr Expand(BinaryFunction function, const Expr& first, const Expr& second) {
  Formula formula(first.dtype());
  Expr x = formula.Bind("x", first);
  Expr y = formula.Bind("y", second);
  return formula.Finish(function(formula, x, y));
}

Expr ExpandCall(const Expr& expr) {
  const auto* call = expr.As<Call>();
  if (!call) return expr;
  if (call->op == Intrinsic::kPow) return Expand(math::Pow, call->args[0], call->args[1]);
  Formula formula(call->dtype);
  UnaryFunction function = FunctionFor(call->op, formula.is_float32());
  return function ? formula.Finish(function(formula, formula.Bind("x", call->args[0]))) : expr;
}

bool IsFloat(const Expr& expr, int bits) {
  return expr.dtype().element_of() == DataType::Float(bits);
}

}  // namespace

PrimFunc ExpandMath(const PrimFunc& func) {
  return func.WithBody(RewriteExprs(
      func->body, [](const Expr& expr) { return IsFloat(expr, 32) ? ExpandCall(expr) : expr; }));
}

Stmt ExpandAllMath(const Stmt& stmt) {
  return RewriteExprs(stmt, [](const Expr& expr) {
    if (!IsFloat(expr, 32) && !IsFloat(expr, 64)) return expr;
    const auto* binary = expr.As<Binary>();
    if (binary && binary->op == BinaryOp::kMod)
      return Expand(math::Remainder, binary->a, binary->b);
    return ExpandCall(expr);
  });
}

}  // namespace tvm::lower
