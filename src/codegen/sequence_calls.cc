#include "codegen/sequence_calls.h"

#include "support/error.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::codegen {
namespace {

using namespace tir;

bool IsExternalCall(const Expr& expr) { return expr.As<Call>() && IsExternal(expr.As<Call>()->op); }

bool HasEffects(const Expr& expr) {
  return AsCallOf(expr, Intrinsic::kCallExtern) || AsCallOf(expr, Intrinsic::kCallPacked);
}

template <typename Code>
bool Contains(const Code& code, bool (*matches)(const Expr&)) {
  bool found = false;
  VisitExprs(code, [&](const Expr& expr) { found |= matches(expr); });
  return found;
}

/// Writes the calls in `expr` to `code`, and gives what is left to compute.
Expr Hoist(Builder& code, const Expr& expr) {
  if (!Contains(expr, HasEffects)) return expr;
  if (expr.As<Let>()) {
    const Expr renewed = RenewBindings(expr);
    const Let& let = *renewed.As<Let>();
    code.Append(Bind{{}, let.var, Hoist(code, let.value), {}});
    return Hoist(code, let.body);
  }
  const Call* choice = AsCallOf(expr, Intrinsic::kIfThenElse);
  if (choice && (Contains(choice->args[1], HasEffects) || Contains(choice->args[2], HasEffects))) {
    if (!expr.dtype().is_scalar()) throw Unsupported("a vector choice cannot hold a call: ", expr);
    const Expr condition = Hoist(code, choice->args[0]);
    const Buffer chosen = code.Allocate("chosen", expr.dtype(), {});
    const auto branch = [&](size_t side) {
      return [&, side] { code.Store(chosen, {}, Hoist(code, choice->args[side])); };
    };
    code.If(condition, branch(1), branch(2));
    return chosen({});
  }
  Expr rest = MapChildren(expr, [&](const Expr& child) { return Hoist(code, child); });
  return HasEffects(rest) ? code.Bind("result", rest) : rest;
}

Stmt Sequenced(const Stmt& stmt);

/// The calls in the condition are made again before each test.
Stmt SequencedWhile(const While& loop) {
  Builder code;
  const Buffer goes_on = code.Allocate("goes_on", DataType::Bool(), {});
  code.Store(goes_on, {}, BoolConst(true));
  code.While(goes_on({}), [&] {
    code.Store(goes_on, {}, Hoist(code, loop.condition));
    code.If(goes_on({}), [&] { code.Append(Sequenced(loop.body)); });
  });
  return code.Finish();
}

Stmt Sequenced(const Stmt& stmt) {
  if (const auto* loop = stmt.As<While>(); loop && Contains(loop->condition, HasEffects))
    return SequencedWhile(*loop);
  Builder code;
  const auto hoist = [&](const Expr& expr) { return Hoist(code, expr); };
  const bool stands_alone = stmt.As<Evaluate>() || stmt.As<Bind>();
  Stmt rest = MapChildren(stmt, Sequenced, [&](const Expr& expr) {
    return stands_alone && HasEffects(expr) ? MapChildren(expr, hoist) : hoist(expr);
  });
  if (const auto* loop = rest.As<For>();
      loop && loop->kind == ForKind::kVectorized && Contains(loop->body, IsExternalCall)) {
    rest = For{{}, loop->var, loop->min, loop->extent, ForKind::kSerial, loop->body};
  }
  code.Append(rest);
  return code.Finish();
}

/// C has no one way to pass these.
void RefuseHalves(const Expr& expr) {
  if (!AsCallOf(expr, Intrinsic::kCallExtern) && !AsCallOf(expr, Intrinsic::kCallPureExtern))
    return;
  const auto refuse = [&](const Expr& value) {
    if (!value.dtype().is_floating() || value.dtype().bits() >= 32) return;
    throw Unsupported("the C function ", expr.As<Call>()->args[0], " cannot take or return a ",
                      value.dtype(), ". Use float32, or reinterpret it as uint16.");
  };
  refuse(expr);
  ForEachChild(expr, refuse);
}

}  // namespace

PrimFunc SequenceCalls(const PrimFunc& func) {
  if (!Contains(func->body, IsExternalCall)) return func;
  VisitExprs(func->body, RefuseHalves);
  return func.WithBody(Sequenced(func->body));
}

}  // namespace tvm::codegen
