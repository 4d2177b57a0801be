#pragma once

#include <limits>
#include <vector>

#include "lower/gpu/magnitude.h"

namespace tvm::lower {

/// Says that an int64 value is in [-below, above], for any values of a kernel's symbolic sizes.
struct IndexRange {
  Magnitude below = std::numeric_limits<double>::infinity();
  Magnitude above = std::numeric_limits<double>::infinity();
  /// But for its sign the value is `above` itself, which has one term.
  bool is_product = false;

  Magnitude Absolute() const { return Larger(below, above); }
};

/// Interval arithmetic on legalized integers, in terms of the variables that a kernel is given.
class RangeArithmetic {
 public:
  /// Makes `var` one of the sizes.
  IndexRange AddSize(const tir::Var& var);
  IndexRange Apply(tir::BinaryOp op, const IndexRange& a, const IndexRange& b) const;

  /// With each size as large as it was declared to be.
  double AtMost(const Magnitude& magnitude) const { return magnitude.At(greatest_sizes_); }
  /// With sizes that any caller is likely to reach.
  double WhenSmall(const Magnitude& magnitude) const;
  /// As the host computes it.
  tir::Expr Written(const Magnitude& magnitude) const { return magnitude.At(sizes_); }

 private:
  /// Both are bounds, so either is right.
  Magnitude Tighter(const Magnitude& a, const Magnitude& b) const;

  std::vector<tir::Expr> sizes_;
  std::vector<double> greatest_sizes_;
};

}  // namespace tvm::lower
