#include "lower/gpu/index_range.h"

#include <algorithm>
#include <cmath>

#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

constexpr double kSmallSize = 8;
/// Up to here a constant bound leaves room for strides, and is better than one that may grow.
constexpr double kSmallConstant = 1 << 16;

}  // namespace

IndexRange RangeArithmetic::AddSize(const Var& var) {
  const Magnitude size = Magnitude::OfSize(sizes_.size());
  const Expr real = MakeCall(Intrinsic::kAbs, {CastTo(DataType::Float(64), var)});
  sizes_.push_back(Max(real, Const(real.dtype(), 1)));
  greatest_sizes_.push_back(
      std::max({-static_cast<double>(var->min), static_cast<double>(var->max), 1.0}));
  return {var->min < 0 ? size : 0, size, true};
}

double RangeArithmetic::WhenSmall(const Magnitude& magnitude) const {
  std::vector<double> sizes = greatest_sizes_;
  for (double& size : sizes) size = std::min(size, kSmallSize);
  return magnitude.At(sizes);
}

Magnitude RangeArithmetic::Tighter(const Magnitude& a, const Magnitude& b) const {
  if (a.IsConstant() == b.IsConstant()) return WhenSmall(a) <= WhenSmall(b) ? a : b;
  const auto [constant, symbolic] = a.IsConstant() ? std::pair(a, b) : std::pair(b, a);
  return AtMost(constant) <= kSmallConstant ? constant : symbolic;
}

IndexRange RangeArithmetic::Apply(BinaryOp op, const IndexRange& a, const IndexRange& b) const {
  switch (op) {
    case BinaryOp::kAdd:
      return {a.below + b.below, a.above + b.above};
    case BinaryOp::kSub:
      return {a.below + b.above, a.above + b.below};
    case BinaryOp::kMul: {
      const Magnitude above = Larger(a.above * b.above, a.below * b.below);
      return {Larger(a.below * b.above, a.above * b.below), above,
              a.is_product && b.is_product && std::isfinite(AtMost(above))};
    }
    case BinaryOp::kFloorDiv:  // Neither operand of these two is negative.
      return {0, b.is_product ? a.above.Over(b.above) : a.above};
    case BinaryOp::kFloorMod:
      return {0, Tighter(b.above.Preceding(), a.above)};
    case BinaryOp::kDiv:
      return {a.Absolute(), a.Absolute()};
    case BinaryOp::kMod:
      return {Tighter(a.below, b.Absolute()), Tighter(a.above, b.Absolute())};
    case BinaryOp::kMin:
      return {Larger(a.below, b.below), Tighter(a.above, b.above)};
    case BinaryOp::kMax:
      return {Tighter(a.below, b.below), Larger(a.above, b.above)};
    case BinaryOp::kShiftRight: {
      const double divisor = b.is_product && b.above.IsConstant() ? std::exp2(AtMost(b.above)) : 1;
      return {AtMost(a.below) > 0 ? a.below.Over(divisor) + 1 : 0, a.above.Over(divisor)};
    }
    case BinaryOp::kShiftLeft: {
      const double factor = std::exp2(std::min(AtMost(b.above), 64.0));
      return {a.below * factor, a.above * factor};
    }
    default:
      if (op == BinaryOp::kAnd && AtMost(b.below) == 0) return {0, b.above};
      if (AtMost(a.below + b.below) == 0) return {0, a.above + b.above};
      const Magnitude all_bits = Larger(a.Absolute(), b.Absolute()) * 2 + 1;
      return {all_bits, all_bits};
  }
}

}  // namespace tvm::lower
