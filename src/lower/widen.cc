#include "lower/widen.h"

#include <algorithm>
#include <utility>

#include "arith/summarize.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

bool IsUniform(const Expr& expr) { return expr.dtype().lanes() <= 1; }

/// `a op b` as a ramp, if both are ramps or scalars and the result is linear.
std::optional<Expr> CombineRamps(BinaryOp op, const Expr& a, const Expr& b) {
  const auto* x = a.As<Ramp>();
  const auto* y = b.As<Ramp>();
  if ((!x && !y) || (!x && !IsUniform(a)) || (!y && !IsUniform(b))) return std::nullopt;
  const Ramp& ramp = x ? *x : *y;
  Expr stride;
  if (op == BinaryOp::kAdd || op == BinaryOp::kSub) {
    Expr zero = IntConst(ramp.stride.dtype(), 0);
    stride = MakeBinary(op, x ? x->stride : zero, y ? y->stride : zero);
  } else if (op == BinaryOp::kMul && !(x && y)) {
    stride = ramp.stride * (x ? b : a);
  } else {
    return std::nullopt;
  }
  return MakeRamp(MakeBinary(op, x ? x->base : a, y ? y->base : b), stride, ramp.dtype.lanes());
}

/// The lanes that are running.
struct Mask {
  Expr lanes;      ///< Undefined if all are.
  Expr condition;  ///< The same as a scalar test of the lane's variable.
};

class Widener {
 public:
  Widener(arith::Analyzer& analyzer, const Var& lane, int lanes)
      : analyzer_(analyzer), lane_(lane), lanes_(lanes) {
    values_[lane] = MakeRamp(IntConst(lane.dtype(), 0), 1, lanes);
  }

  bool failed() const { return failed_; }

  Stmt Widen(const Stmt& stmt) {
    if (const auto* node = stmt.As<Store>()) return WidenStore(*node);
    if (const auto* node = stmt.As<If>()) return WidenIf(*node);
    if (const auto* node = stmt.As<Allocate>()) return WidenAllocate(*node);
    if (const auto* node = stmt.As<Bind>()) {
      auto [var, value] = WidenBinding(node->var, node->value);
      return Bind{{}, var, value, Widen(node->body)};
    }
    failed_ |= stmt.As<While>() || (stmt.As<Assert>() && mask_.lanes.defined());
    return MapChildren(
        stmt, [&](const Stmt& child) { return Widen(child); },
        [&](const Expr& child) { return RequireUniform(child); });
  }

 private:
  Expr Widen(const Expr& expr) {
    failed_ |= !IsUniform(expr);
    if (failed_) return expr;
    if (expr.As<Variable>()) {
      auto found = values_.find(Var::From(expr));
      return found == values_.end() ? expr : found->second;
    }
    if (!expr.shared()) return WidenNode(expr);
    if (auto found = widened_.find(expr); found != widened_.end()) return found->second;
    Expr result = WidenNode(expr);
    widened_.emplace(expr, result);
    return result;
  }

  Expr WidenNode(const Expr& expr) {
    if (const auto* node = expr.As<Load>()) return WidenLoad(*node);
    if (const auto* node = expr.As<Binary>()) {
      Expr a = Widen(node->a);
      Expr b = Widen(node->b);
      auto ramp = CombineRamps(node->op, a, b);
      return ramp ? *ramp : MakeBinary(node->op, a, b);
    }
    if (const auto* node = expr.As<Let>()) {
      auto [var, value] = WidenBinding(node->var, node->value);
      // The same `Let` may be met again under another mask, and its variable widened differently.
      auto outer = std::exchange(widened_, {});
      Expr body = Widen(node->body);
      widened_ = std::move(outer);
      return MakeLet(var, value, body);
    }
    if (const auto* node = expr.As<Call>()) {
      if (node->op == Intrinsic::kIfThenElse) return WidenChoice(node->args);
      if (node->op == Intrinsic::kPrefetch || node->op == Intrinsic::kAddressOf) {
        return WidenAddress(expr);
      }
      if (node->op == Intrinsic::kCheckedIndex) {
        auto check =
            IfAnyLaneRuns(MapChildren(expr, [&](const Expr& arg) { return RequireUniform(arg); }));
        failed_ |= !check;
        return check.value_or(expr);
      }
    }
    return MapChildren(expr, [&](const Expr& child) { return Widen(child); });
  }

  Expr RequireUniform(const Expr& expr) {
    Expr widened = Widen(expr);
    failed_ |= !IsUniform(widened);
    return failed_ ? expr : widened;
  }

  /// A ramp keeps its shape, and only its base is named.
  std::pair<Var, Expr> WidenBinding(const Var& var, const Expr& scalar) {
    Expr value = Widen(scalar);
    const auto* ramp = value.As<Ramp>();
    if (ramp && !arith::ReadsMemory(ramp->stride)) {
      Var base(var->name, ramp->base.dtype());
      values_[var] = MakeRamp(base, ramp->stride, lanes_);
      return {base, ramp->base};
    }
    Var widened = IsUniform(value) ? var : Var(var->name, value.dtype());
    values_[var] = widened;
    return {widened, value};
  }

  /// Evaluates a uniform value only if some lane runs, if a scalar test can tell that.
  std::optional<Expr> IfAnyLaneRuns(const Expr& value) {
    if (!mask_.lanes.defined()) return value;
    if (arith::ReadsMemory(mask_.condition)) return std::nullopt;
    std::vector<Var> used = FreeVars(mask_.condition);
    auto varies = [&](const Var& var) { return !var.same_as(lane_) && !IsUniform(Widen(var)); };
    if (std::any_of(used.begin(), used.end(), varies)) return std::nullopt;
    for (int edge : {0, lanes_ - 1}) {
      Expr edge_runs = Substitute(mask_.condition, {{lane_, IntConst(lane_.dtype(), edge)}});
      bool decides = false;
      analyzer_.Assuming(mask_.condition, [&] { decides = analyzer_.CanProve(edge_runs); });
      if (decides) return IfThenElse(analyzer_.Simplify(edge_runs), value, Const(value.dtype(), 0));
    }
    return std::nullopt;
  }

  std::pair<Buffer, Expr> WidenAccess(const Buffer& buffer, const Expr& index) {
    auto found = buffers_.find(buffer);
    if (found == buffers_.end()) return {buffer, Widen(index)};
    return {found->second, Widen(index * lanes_ + CastTo(kIndexType, lane_))};
  }

  Expr WidenLoad(const Load& load) {
    failed_ |= load.mask.defined();
    auto [buffer, index] = WidenAccess(load.buffer, load.indices[0]);
    if (IsUniform(index)) {
      if (auto value = IfAnyLaneRuns(buffer({index}))) return *value;
    }
    return MakeLoad(buffer, {index}, mask_.lanes);
  }

  Stmt WidenStore(const Store& store) {
    auto [buffer, index] = WidenAccess(store.buffer, store.indices[0]);
    Expr value = Widen(store.value);
    failed_ |= store.mask.defined() || IsUniform(index);
    return failed_ ? store : MakeStore(buffer, {index}, value, mask_.lanes);
  }

  /// Takes an address without loading from it. The first lane's prefetch serves its neighbours.
  Expr WidenAddress(const Expr& expr) {
    const Call& call = *expr.As<Call>();
    const Load& element = *call.args[0].As<Load>();
    auto [buffer, index] = WidenAccess(element.buffer, element.indices[0]);
    const auto* ramp = index.As<Ramp>();
    if (ramp && call.op == Intrinsic::kPrefetch) index = Expr(ramp->base);
    failed_ |= !IsUniform(index);
    return failed_ ? expr : MakeCall(call.op, {buffer({index})});
  }

  /// Each lane has a copy, and the copies of one element are adjacent.
  Stmt WidenAllocate(const Allocate& node) {
    const Buffer& buffer = node.buffer;
    Expr size = RequireUniform(Product(buffer->shape));
    Buffer widened(buffer->name, buffer->dtype, {size * lanes_}, buffer->scope);
    buffers_[buffer] = widened;
    return Allocate{{}, widened, Widen(node.body)};
  }

  /// Widens what runs only in the lanes where `test`, which is `condition` widened, holds.
  template <typename Code>
  Code WidenWhere(const Expr& condition, const Expr& test, const Code& code) {
    Mask inner = mask_.lanes.defined() ? Mask{mask_.lanes && test, mask_.condition && condition}
                                       : Mask{test, condition};
    Mask outer = std::exchange(mask_, inner);
    auto outer_widened = std::exchange(widened_, {});
    Code result = Widen(code);
    mask_ = outer;
    widened_ = std::move(outer_widened);
    return result;
  }

  Expr WidenChoice(const std::vector<Expr>& args) {
    Expr test = Widen(args[0]);
    if (IsUniform(test)) {
      Expr a = Widen(args[1]);
      return IfThenElse(test, a, Widen(args[2]));
    }
    Var chosen("chosen", test.dtype());
    Expr a = WidenWhere(args[0], chosen, args[1]);
    return MakeLet(chosen, test, MakeSelect(chosen, a, WidenWhere(!args[0], !chosen, args[2])));
  }

  Stmt WidenIf(const If& node) {
    Expr test = Widen(node.condition);
    bool has_else = node.else_case.defined();
    if (IsUniform(test)) {
      return If{{}, test, Widen(node.then_case), has_else ? Widen(node.else_case) : Stmt()};
    }
    Var taken("taken", test.dtype());
    Stmt then_case = WidenWhere(node.condition, taken, node.then_case);
    Stmt else_case = has_else ? WidenWhere(!node.condition, !taken, node.else_case) : Stmt();
    return Bind{{}, taken, test, MakeSequence({then_case, else_case})};
  }

  arith::Analyzer& analyzer_;
  Var lane_;
  int lanes_;
  Mask mask_;
  VarMap values_;
  ir::IdentityMap<Buffer, Buffer> buffers_;
  ir::IdentityMap<Expr, Expr> widened_;  ///< Keeps shared operands shared, under one mask.
  bool failed_ = false;
};

}  // namespace

std::optional<Stmt> Widen(arith::Analyzer& analyzer, const Stmt& body, const Var& lane, int lanes) {
  std::optional<Stmt> result;
  analyzer.Scoped([&] {
    analyzer.Bind(lane, 0, lanes);
    Widener widener(analyzer, lane, lanes);
    Stmt widened = widener.Widen(body);
    if (!widener.failed()) result = widened;
  });
  return result;
}

}  // namespace tvm::lower
