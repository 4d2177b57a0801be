#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "tir/expr.h"

// What each operation does to one lane, as docs/semantics.md defines it. Constant folding and the
// interpreter both compute with these, so they cannot disagree.

namespace tvm::tir {

/// One value, whose type is known from elsewhere. An integer is extended to 64 bits by its own
/// signedness, and a float of any width is held exactly as a double.
class Scalar {
 public:
  Scalar() = default;
  static Scalar Integer(int64_t value) { return Scalar(value); }
  static Scalar Real(double value) { return Scalar(std::bit_cast<int64_t>(value)); }

  int64_t integer() const { return bits_; }
  double real() const { return std::bit_cast<double>(bits_); }

 private:
  explicit Scalar(int64_t bits) : bits_(bits) {}

  int64_t bits_ = 0;
};

/// The low bits of `value`, as an integer of `dtype`.
int64_t WrapTo(DataType dtype, int64_t value);
/// The nearest float of `dtype`, with ties to even.
double RoundTo(DataType dtype, double value);

/// Between a value and its bits in memory. A NaN keeps its payload.
uint64_t ToBits(DataType dtype, Scalar value);
Scalar FromBits(DataType dtype, uint64_t bits);

Scalar ApplyCast(DataType to, DataType from, Scalar value);
/// `dtype` is the type of the operands.
Scalar ApplyBinary(BinaryOp op, DataType dtype, Scalar a, Scalar b);

inline bool IsDot(Intrinsic op) {
  return op >= Intrinsic::kDotHalves && op <= Intrinsic::kDotSmallBytes;
}
/// True for the intrinsics that compute a number from operands of its own type.
inline bool IsMath(Intrinsic op) { return op <= Intrinsic::kMulAdd || IsDot(op); }
Scalar ApplyMath(Intrinsic op, DataType dtype, std::span<const Scalar> args);

}  // namespace tvm::tir
