#include "lower/promote_halves.h"

#include "tir/op.h"
#include "tir/scalar.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

bool IsHalf(const Expr& expr) { return expr.dtype().is_floating() && expr.dtype().bits() == 16; }

Expr ToSingle(const Expr& expr) { return CastTo(DataType::Float(32), expr); }

Expr Promote(const Expr& expr) {
  if (const auto* node = expr.As<Binary>(); node && IsHalf(node->a)) {
    return CastTo(node->dtype, MakeBinary(node->op, ToSingle(node->a), ToSingle(node->b)));
  }
  const auto* call = expr.As<Call>();
  if (!call || !IsMath(call->op) || !IsHalf(expr)) return expr;
  std::vector<Expr> args;
  for (const Expr& arg : call->args) args.push_back(ToSingle(arg));
  return CastTo(call->dtype, MakeCall(call->op, std::move(args)));
}

}  // namespace

PrimFunc PromoteHalves(const PrimFunc& func) {
  return func.WithBody(RewriteExprs(func->body, Promote));
}

}  // namespace tvm::lower
