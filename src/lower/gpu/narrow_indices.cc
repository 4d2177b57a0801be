#include "lower/gpu/narrow_indices.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "arith/bounds.h"
#include "lower/gpu/magnitude.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

constexpr DataType kNarrow = DataType::Int(32);
/// Short of the type's limit by more than any rounding of the bounds.
constexpr double kLargestNarrow = std::numeric_limits<int32_t>::max() - 2;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// A value that leaves int32 with sizes as small as this is not worth an assumption.
constexpr double kSmallSize = 8;

/// An int64 value in [-below, above], which `expr` gives as either type.
struct Value {
  Expr expr;
  Magnitude below = kInfinity;
  Magnitude above = kInfinity;
  bool is_product = false;  ///< It is `above` itself, which has one term, but for its sign.

  Magnitude Absolute() const { return Larger(below, above); }
};

class Narrower {
 public:
  Narrower(const Grid& grid, bool assumes_small_sizes) : assumes_(assumes_small_sizes) {
    for (const Var& var : FreeVars(grid.Nest())) {
      if (var.dtype() != kIndexType) continue;
      const double greatest =
          std::max(-static_cast<double>(var->min), static_cast<double>(var->max));
      const Magnitude size = Magnitude::OfSize(sizes_.size());
      const Expr real = MakeCall(Intrinsic::kAbs, {CastTo(DataType::Float(64), var)});
      sizes_.push_back(Max(real, Const(real.dtype(), 1)));
      greatest_sizes_.push_back(std::max(greatest, 1.0));
      values_[var] = {var, var->min < 0 ? size : 0, size, true};
    }
  }

  NarrowedGrid Narrow(Grid grid) {
    for (auto* dimensions : {&grid.blocks, &grid.threads}) {
      for (auto& [index, extent] : *dimensions) {
        // An extent is the host's to compute, so it need not fit.
        const Magnitude needed_before = needed_;
        const Magnitude last = ReadRoot(extent).above.Preceding();
        needed_ = needed_before;
        const Var narrow(index->name, kNarrow);
        values_[index] = {narrow, 0, last};
        index = narrow;
      }
    }
    grid.body = Rewrite(grid.body);
    return {grid, needed_.At(sizes_) <= Const(DataType::Float(64), kLargestNarrow)};
  }

 private:
  double WhenSmall(const Magnitude& magnitude) const {
    std::vector<double> sizes = greatest_sizes_;
    for (double& size : sizes) size = std::min(size, kSmallSize);
    return magnitude.At(sizes);
  }

  /// Whether all of them fit int32, which is then assumed if it must be.
  bool Fit(std::initializer_list<const Value*> values) {
    Magnitude needed;
    for (const Value* value : values) {
      const Magnitude magnitude = value->Absolute();
      if (magnitude.At(greatest_sizes_) <= kLargestNarrow) continue;
      if (!assumes_ || WhenSmall(magnitude) > kLargestNarrow) return false;
      needed = Larger(needed, magnitude);
    }
    needed_ = Larger(needed_, needed);
    return true;
  }

  Magnitude Tighter(const Magnitude& a, const Magnitude& b) const {
    if (a.IsConstant() != b.IsConstant()) {
      const Magnitude& constant = a.IsConstant() ? a : b;
      return WhenSmall(constant) <= 0x1p16 ? constant : a.IsConstant() ? b : a;
    }
    return WhenSmall(a) <= WhenSmall(b) ? a : b;
  }

  Value Range(BinaryOp op, const Value& a, const Value& b) const {
    switch (op) {
      case BinaryOp::kAdd:
        return {{}, a.below + b.below, a.above + b.above};
      case BinaryOp::kSub:
        return {{}, a.below + b.above, a.above + b.below};
      case BinaryOp::kMul:
        return {{},
                Larger(a.below * b.above, a.above * b.below),
                Larger(a.above * b.above, a.below * b.below),
                a.is_product && b.is_product};
      case BinaryOp::kFloorDiv:  // Once legalized, neither operand is negative.
        return {{}, 0, b.is_product ? a.above.Over(b.above) : a.above};
      case BinaryOp::kFloorMod:
        return {{}, 0, Tighter(b.above.Preceding(), a.above)};
      case BinaryOp::kDiv:
        return {{}, a.Absolute(), a.Absolute()};
      case BinaryOp::kMod:
        return {{}, Tighter(a.below, b.Absolute()), Tighter(a.above, b.Absolute())};
      case BinaryOp::kMin:
        return {{}, Larger(a.below, b.below), Tighter(a.above, b.above)};
      case BinaryOp::kMax:
        return {{}, Tighter(a.below, b.below), Larger(a.above, b.above)};
      case BinaryOp::kShiftRight: {
        const double divisor = std::ldexp(1.0, static_cast<int>(AsInt(b.expr).value_or(0)));
        return {{}, WhenSmall(a.below) > 0 ? a.below.Over(divisor) + 1 : 0, a.above.Over(divisor)};
      }
      case BinaryOp::kShiftLeft: {
        const double factor = std::exp2(std::min(b.above.At(greatest_sizes_), 64.0));
        return {{}, a.below * factor, a.above * factor};
      }
      default:
        if (op == BinaryOp::kAnd && WhenSmall(b.below) == 0) return {{}, 0, b.above};
        if (WhenSmall(a.below + b.below) == 0) return {{}, 0, a.above + b.above};
        const Magnitude all_bits = Larger(a.Absolute(), b.Absolute()) * 2 + 1;
        return {{}, all_bits, all_bits};
    }
  }

  Value ReadBinary(const Binary& node) {
    const Value a = Read(node.a);
    Value b = Read(node.b);
    Value result = Range(node.op, a, b);
    const bool shifts = node.op == BinaryOp::kShiftLeft || node.op == BinaryOp::kShiftRight;
    const bool count_fits = !shifts || AsInt(b.expr) || b.above.At(greatest_sizes_) < 32;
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
            Larger(a.below, b.below), Larger(a.above, b.above)};
  }

  Value ReadNode(const Expr& expr) {
    if (const auto* constant = expr.As<IntImm>()) {
      const auto value = static_cast<double>(constant->value);
      return {expr, -value, value, value > 0};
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
      body.is_product = false;
      return body;
    }
    Value value{RewriteOperands(expr)};
    if (const auto* cast = expr.As<Cast>();
        cast && !cast->value.dtype().is_floating() && cast->value.dtype().bits() < 64) {
      const arith::Bounds bounds = arith::BoundsOfType(cast->value.dtype());
      value.below = -static_cast<double>(bounds.min);
      value.above = static_cast<double>(bounds.max);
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
      values_[loop->var] = {var, 0, Read(loop->extent).above.Preceding()};
      return For{{}, var, IntConst(var.dtype(), 0), extent, loop->kind, Rewrite(loop->body)};
    }
    return MapChildren(
        stmt, [&](const Stmt& child) { return Rewrite(child); },
        [&](const Expr& child) { return Rewrite(child); });
  }

  bool assumes_;
  std::vector<Expr> sizes_;  ///< How the host computes the magnitude of each of the variables.
  std::vector<double> greatest_sizes_;
  Magnitude needed_;                     ///< At least every value that was assumed to fit.
  ir::IdentityMap<Expr, Value> values_;  ///< Of variables.
  ir::IdentityMap<Expr, Value> memo_;
};

}  // namespace

NarrowedGrid NarrowIndices(const Grid& grid, bool assumes_small_sizes) {
  return Narrower(grid, assumes_small_sizes).Narrow(grid);
}

}  // namespace tvm::lower
