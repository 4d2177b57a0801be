#pragma once

#include <vector>

#include "lower/let_chain.h"
#include "tir/op.h"

namespace tvm::lower::math {

using tir::Expr;

/// A polynomial for each precision, with the lowest power first. Unless its file says otherwise,
/// each is a fit at the Chebyshev nodes of the range that its comment gives.
struct Series {
  std::vector<double> float32;
  std::vector<double> float64;
};

/// A value with more digits than one float holds: the sum of two.
struct Wide {
  Expr high;
  Expr low;
};

/// Writes one branch-free formula on float32 or float64, scalar or vector.
///
/// A machine may or may not fuse a product with a sum. So no formula recovers the rounding error of
/// a product: where digits matter, it multiplies leading halves, whose product is exact.
class Formula : public LetChain {
 public:
  explicit Formula(DataType type) : type_(type) {}

  bool is_float32() const { return type_.bits() == 32; }
  int width() const { return type_.bits(); }
  int fraction_bits() const { return is_float32() ? 23 : 52; }
  int exponent_bias() const { return is_float32() ? 127 : 1023; }
  /// The integers that are as wide as the floats.
  DataType signed_type() const { return DataType::Int(width(), type_.lanes()); }
  DataType unsigned_type() const { return DataType::UInt(width(), type_.lanes()); }

  Expr Number(double value) const { return tir::Const(type_, value); }
  Expr Infinity() const { return tir::Highest(type_); }
  Expr NotANumber() const;
  /// The high part is so short that its product with any exponent is exact.
  Wide Ln2() const;
  /// The high part is a leading half.
  Wide HalfPi() const;

  /// Between a float and its bits, which come as a signed integer.
  Expr Bits(const Expr& value) const { return tir::Reinterpret(signed_type(), value); }
  Expr FromBits(const Expr& bits) const { return tir::Reinterpret(type_, bits); }
  Expr ToFloat(const Expr& integer) const { return tir::CastTo(type_, integer); }
  /// The biased exponent of a value whose sign is clear.
  Expr ExponentField(const Expr& magnitude) const;
  /// The same value's digits as an integer, with the leading one unless it is subnormal.
  Expr Significand(const Expr& magnitude) const;

  /// `value`, negated if the top bit of `bits` is set.
  Expr FlipSign(const Expr& value, const Expr& bits) const;
  /// The first half of the value's digits.
  Expr LeadingHalf(const Expr& value) const;
  /// 2^n, for an integer n that makes it normal.
  Expr PowerOfTwo(const Expr& n) const;
  /// value * 2^n, for an n of up to twice that size.
  Expr Scale(const Expr& value, const Expr& n);
  /// The rounded sum and its error, if `larger` is zero or at least as large as `smaller`.
  Wide ExactSum(const Expr& larger, const Expr& smaller);
  Expr Polynomial(const Series& series, const Expr& at) const;

 private:
  DataType type_;
};

inline Expr Abs(const Expr& x) { return tir::MakeCall(tir::Intrinsic::kAbs, {x}); }
inline Expr Sqrt(const Expr& x) { return tir::MakeCall(tir::Intrinsic::kSqrt, {x}); }

// On integers. The last is arithmetic if they are signed.
inline Expr operator&(const Expr& a, const Expr& b) {
  return MakeBinary(tir::BinaryOp::kAnd, a, b);
}
inline Expr operator|(const Expr& a, const Expr& b) { return MakeBinary(tir::BinaryOp::kOr, a, b); }
inline Expr operator^(const Expr& a, const Expr& b) {
  return MakeBinary(tir::BinaryOp::kXor, a, b);
}
inline Expr ShiftLeft(const Expr& a, const Expr& count) {
  return MakeBinary(tir::BinaryOp::kShiftLeft, a, count);
}
inline Expr ShiftRight(const Expr& a, const Expr& count) {
  return MakeBinary(tir::BinaryOp::kShiftRight, a, count);
}

}  // namespace tvm::lower::math
