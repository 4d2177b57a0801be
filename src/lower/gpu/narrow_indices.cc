#include "lower/gpu/narrow_indices.h"

#include <limits>
#include <utility>

#include "arith/bounds.h"
#include "lower/gpu/index_range.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

constexpr DataType kNarrow = DataType::Int(32);
/// Short of the type's limit by more than any rounding of the bounds.
constexpr double kLargestNarrow = std::numeric_limits<int32_t>::max() - 2;

/// An int64 value, which `expr` gives as either type.
struct Value {
  Expr expr;
  IndexRange range{};
};

class Narrower {
 public:
  Narrower(const Grid& grid, bool assumes_small_sizes) : assumes_(assumes_small_sizes) {
    for (const Var& var : FreeVars(grid.Nest())) {
      if (var.dtype() == kIndexType) values_[var] = {var, ranges_.AddSize(var)};
    }
  }

  NarrowedGrid Narrow(Grid grid) {
    for (auto* dimensions : {&grid.blocks, &grid.threads}) {
      for (auto& [index, extent] : *dimensions) {
        // An extent is the host's to compute, so it need not fit.
        const Magnitude needed_before = needed_;
        const Magnitude last = ReadRoot(extent).range.above.Preceding();
        needed_ = needed_before;
        const Var narrow(index->name, kNarrow);
        values_[index] = {narrow, {0, last}};
        index = narrow;
      }
    }
    grid.body = Rewrite(grid.body);
    return {grid, ranges_.Written(needed_) <= Const(DataType::Float(64), kLargestNarrow)};
  }

 private:
  /// Whether all of them fit int32, which is then assumed if it must be.
  bool Fit(std::initializer_list<const Value*> values) {
    Magnitude needed;
    for (const Value* value : values) {
      const Magnitude magnitude = value->range.Absolute();
      if (ranges_.AtMost(magnitude) <= kLargestNarrow) continue;
      if (!assumes_ || ranges_.WhenSmall(magnitude) > kLargestNarrow) return false;
      needed = Larger(needed, magnitude);
    }
    needed_ = Larger(needed_, needed);
    return true;
  }

  Value ReadBinary(const Binary& node) {
    const Value a = Read(node.a);
    Value b = Read(node.b);
    Value result{{}, ranges_.Apply(node.op, a.range, b.range)};
    const bool shifts = node.op == BinaryOp::kShiftLeft || node.op == BinaryOp::kShiftRight;
    const bool count_fits = !shifts || AsInt(b.expr) || ranges_.AtMost(b.range.above) < 32;
    const DataType dtype = count_fits && Fit({&a, &b, &result}) ? kNarrow : kIndexType;
    if (shifts && dtype == kNarrow) b.expr = AsInt(b.expr) ? Min(b.expr, 31) : b.expr;
    result.expr = MakeBinary(node.op, CastTo(dtype, a.expr), CastTo(dtype, b.expr));
    return result;
  }

  Value ReadChoice(const Expr& condition, const Expr& x, const Expr& y,
                   Expr (*choose)(Expr, Expr, Expr)) {
    const Value a = Read(x);
    const Value b = Read(y);
    const DataType dtype = Fit({&a, &b}) ? kNarrow : kIndexType;
    return {choose(Rewrite(condition), CastTo(dtype, a.expr), CastTo(dtype, b.expr)),
            {Larger(a.range.below, b.range.below), Larger(a.range.above, b.range.above)}};
  }

  Value ReadNode(const Expr& expr) {
    if (const auto* constant = expr.As<IntImm>()) {
      const auto value = static_cast<double>(constant->value);
      return {expr, {-value, value, value > 0}};
    }
    if (const auto* binary = expr.As<Binary>()) return ReadBinary(*binary);
    if (const auto* select = expr.As<Select>()) {
      return ReadChoice(select->condition, select->true_value, select->false_value, MakeSelect);
    }
    if (const auto* call = expr.As<Call>(); call && call->op == Intrinsic::kIfThenElse) {
      return ReadChoice(call->args[0], call->args[1], call->args[2], IfThenElse);
    }
    if (const auto* let = expr.As<Let>()) {
      const auto [var, value] = Define(let->var, let->value);
      Value body = ReadRoot(let->body);
      body.expr = MakeLet(var, value, body.expr);
      return body;
    }
    Value value{RewriteOperands(expr)};
    if (const auto* cast = expr.As<Cast>();
        cast && !cast->value.dtype().is_floating() && cast->value.dtype().bits() < 64) {
      const arith::Bounds bounds = arith::BoundsOfType(cast->value.dtype());
      value.range = {-static_cast<double>(bounds.min), static_cast<double>(bounds.max)};
    }
    return value;
  }

  Value Read(const Expr& expr) {
    if (const auto found = values_.find(expr); found != values_.end()) return found->second;
    if (const auto found = memo_.find(expr); found != memo_.end()) return found->second;
    return memo_[expr] = expr.dtype() == kIndexType ? ReadNode(expr) : Value{RewriteOperands(expr)};
  }

  /// What was read under one binding of a variable says nothing under another.
  Value ReadRoot(const Expr& expr) {
    ir::IdentityMap<Expr, Value> outer = std::exchange(memo_, {});
    Value value = Read(expr);
    memo_ = std::move(outer);
    return value;
  }

  /// Keeps the expression's type.
  Expr Rewrite(const Expr& expr) {
    const Expr result = Read(expr).expr;
    return result.dtype() == expr.dtype() ? result : CastTo(expr.dtype(), result);
  }

  Expr Narrowest(const Expr& index) {
    if (const auto* ramp = index.As<Ramp>()) {
      const Expr base = Narrowest(ramp->base);
      return MakeRamp(base, CastTo(base.dtype(), ramp->stride), index.dtype().lanes());
    }
    const Value value = Read(index);
    return Fit({&value}) ? CastTo(kNarrow, value.expr) : value.expr;
  }

  Expr RewriteOperands(const Expr& expr) {
    if (const auto* load = expr.As<Load>()) return load->buffer({Narrowest(load->indices[0])});
    if (const auto* cast = expr.As<Cast>()) return CastTo(cast->dtype, Read(cast->value).expr);
    if (const auto* let = expr.As<Let>()) {
      const auto [var, value] = Define(let->var, let->value);
      return MakeLet(var, value, ReadRoot(let->body).expr);
    }
    if (const auto* test = expr.As<Binary>(); test && test->a.dtype() == kIndexType) {
      const Value a = Read(test->a);
      const Value b = Read(test->b);
      const DataType dtype = Fit({&a, &b}) ? kNarrow : kIndexType;
      return MakeBinary(test->op, CastTo(dtype, a.expr), CastTo(dtype, b.expr));
    }
    return MapChildren(expr, [&](const Expr& child) { return Rewrite(child); });
  }

  std::pair<Var, Expr> Define(const Var& var, const Expr& definition) {
    if (var.dtype() != kIndexType) return {var, Rewrite(definition)};
    const Expr narrowest = Narrowest(definition);
    const Var renamed(var->name, narrowest.dtype());
    Value value = Read(definition);
    value.expr = renamed;
    values_[var] = value;
    return {renamed, narrowest};
  }

  Stmt Rewrite(const Stmt& stmt) {
    memo_.clear();
    if (const auto* store = stmt.As<Store>()) {
      return Store{{}, store->buffer, {Narrowest(store->indices[0])}, Rewrite(store->value)};
    }
    if (const auto* bind = stmt.As<Bind>()) {
      const auto [var, value] = Define(bind->var, bind->value);
      return Bind{{}, var, value, Rewrite(bind->body)};
    }
    if (const auto* loop = stmt.As<For>()) {
      const Expr extent = Narrowest(loop->extent);
      const Var var(loop->var->name, extent.dtype());
      values_[loop->var] = {var, {0, Read(loop->extent).range.above.Preceding()}};
      return For{{}, var, IntConst(var.dtype(), 0), extent, loop->kind, Rewrite(loop->body)};
    }
    return MapChildren(
        stmt, [&](const Stmt& child) { return Rewrite(child); },
        [&](const Expr& child) { return Rewrite(child); });
  }

  bool assumes_;
  RangeArithmetic ranges_;
  Magnitude needed_;                     ///< At least every value that was assumed to fit.
  ir::IdentityMap<Expr, Value> values_;  ///< Of variables.
  ir::IdentityMap<Expr, Value> memo_;
};

}  // namespace

NarrowedGrid NarrowIndices(const Grid& grid, bool assumes_small_sizes) {
  return Narrower(grid, assumes_small_sizes).Narrow(grid);
}

}  // namespace tvm::lower
