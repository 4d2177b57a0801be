#include "lower/gpu/scalarize_vectors.h"

#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

bool IsVector(const Expr& expr) { return expr.dtype().lanes() > 1; }

bool Reads(const Expr& expr, const Buffer& buffer) {
  bool found = false;
  VisitExprs(expr, [&](const Expr& part) {
    found |= part.As<Load>() && part.As<Load>()->buffer.same_as(buffer);
  });
  return found;
}

class Scalarizer {
 public:
  Stmt Rewrite(const Stmt& stmt) {
    Builder code;
    if (const auto* store = stmt.As<Store>(); store && IsVector(store->value)) {
      WriteStore(code, *store);
    } else if (const auto* bind = stmt.As<Bind>(); bind && IsVector(bind->var)) {
      kept_[bind->var] = Keep(code, bind->var->name, bind->value);
      code.Append(Rewrite(bind->body));
    } else {
      return MapChildren(
          stmt, [&](const Stmt& child) { return Rewrite(child); },
          [](const Expr& child) { return child; });
    }
    return code.Finish();
  }

 private:
  void WriteStore(Builder& code, const Store& store) {
    std::vector<Expr> operands = store.indices;
    operands.push_back(store.value);
    operands.push_back(store.mask.defined() ? store.mask : BoolConst(true));
    // Every lane is read before any is written.
    for (Expr& operand : operands) {
      if (!Reads(operand, store.buffer)) continue;
      if (!IsVector(operand)) {
        operand = code.Bind("operand", operand);
        continue;
      }
      const Var name("lanes", operand.dtype());
      kept_[name] = Keep(code, name->name, operand);
      operand = name;
    }
    // Only a ramp surely gives each lane an element of its own.
    const auto* ramp = store.indices.back().As<Ramp>();
    const bool is_apart = ramp && AsInt(ramp->stride).value_or(0) != 0;
    const ForKind kind = is_apart ? ForKind::kVectorized : ForKind::kUnrolled;
    code.Loop(kind, "lane", store.value.dtype().lanes(), [&](const Expr& lane) {
      for (Expr& operand : operands) operand = LaneOf(operand, lane);
      const auto value = operands.end() - 2;
      code.If(operands.back(), [&] {
        code.Store(store.buffer, {operands.begin(), value}, *value);
      });
    });
  }

  Buffer Keep(Builder& code, const std::string& name, const Expr& vector) const {
    const int lanes = vector.dtype().lanes();
    Buffer kept = code.Allocate(name, vector.dtype().element_of(), {lanes});
    code.Vectorized("lane", lanes,
                    [&](const Expr& lane) { code.Store(kept, {lane}, LaneOf(vector, lane)); });
    return kept;
  }

  Expr LaneOf(const Expr& vector, const Expr& lane) const {
    ir::IdentityMap<Expr, Expr> done;
    const ExprRewriter take = [&](const Expr& expr) -> Expr {
      if (!IsVector(expr)) return expr;
      if (const auto found = done.find(expr); found != done.end()) return found->second;
      return done[expr] = LaneOfNode(expr, lane, take);
    };
    return RenewBindings(take(vector));
  }

  Expr LaneOfNode(const Expr& expr, const Expr& lane, const ExprRewriter& take) const {
    if (const auto* broadcast = expr.As<Broadcast>()) return broadcast->value;
    if (const auto* ramp = expr.As<Ramp>())
      return ramp->base + ramp->stride * CastTo(ramp->base.dtype(), lane);
    if (expr.As<Variable>()) return kept_.at(Var::From(expr))({lane});
    if (const auto* let = expr.As<Let>(); let && IsVector(let->var))
      return take(Substitute(let->body, {{let->var, let->value}}));
    if (const auto* cast = expr.As<Cast>())
      return CastTo(expr.dtype().element_of(), take(cast->value));
    if (const auto* call = expr.As<Call>(); call && call->op == Intrinsic::kReinterpret)
      return Reinterpret(expr.dtype().element_of(), take(call->args[0]));
    const auto* load = expr.As<Load>();
    if (!load || !load->mask.defined()) return MapChildren(expr, take);
    const Expr element = take(load->buffer(load->indices));
    return IfThenElse(take(load->mask), element, Const(element.dtype(), 0));
  }

  /// The lanes of each variable that is a vector.
  ir::IdentityMap<Var, Buffer> kept_;
};

}  // namespace

PrimFunc ScalarizeVectors(const PrimFunc& func) {
  for (const Param& param : func->params) {
    if (const auto* var = std::get_if<Var>(&param); var && IsVector(*var)) return func;
  }
  return func.WithBody(Scalarizer().Rewrite(func->body));
}

}  // namespace tvm::lower
