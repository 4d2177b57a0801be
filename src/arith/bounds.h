#pragma once

#include <tvm/runtime/data_type.h>

#include <cstdint>
#include <limits>

// Interval arithmetic on mathematical integers: nothing wraps, and a limit that leaves int64 is
// lost.

namespace tvm::arith {

inline constexpr int64_t kNoMin = std::numeric_limits<int64_t>::min();
inline constexpr int64_t kNoMax = std::numeric_limits<int64_t>::max();

/// Inclusive limits. The extremes of int64 stand for no limit.
struct Bounds {
  int64_t min = kNoMin;
  int64_t max = kNoMax;

  bool IsFinite() const { return min != kNoMin && max != kNoMax; }
  bool Contains(const Bounds& other) const { return min <= other.min && other.max <= max; }
  friend bool operator==(const Bounds&, const Bounds&) = default;
};

/// All values of an integer type or of bool.
Bounds BoundsOfType(DataType dtype);

Bounds operator+(const Bounds& a, const Bounds& b);
Bounds operator-(const Bounds& a, const Bounds& b);
Bounds operator*(const Bounds& a, const Bounds& b);
/// Floor division and its remainder. Both give 0 for a divisor of 0.
Bounds operator/(const Bounds& a, const Bounds& b);
Bounds operator%(const Bounds& a, const Bounds& b);
Bounds Min(const Bounds& a, const Bounds& b);
Bounds Max(const Bounds& a, const Bounds& b);
Bounds Union(const Bounds& a, const Bounds& b);

/// The divisor is positive.
constexpr int64_t FloorDivide(int64_t a, int64_t divisor) {
  return a / divisor - (a % divisor < 0 ? 1 : 0);
}

constexpr int64_t FloorModulo(int64_t a, int64_t divisor) {
  return a % divisor + (a % divisor < 0 ? divisor : 0);
}

}  // namespace tvm::arith
