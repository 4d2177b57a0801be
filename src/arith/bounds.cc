#include "arith/bounds.h"

#include <algorithm>

namespace tvm::arith {
namespace {

__extension__ using Wide = __int128;

int64_t Saturate(Wide value) {
  return static_cast<int64_t>(std::clamp<Wide>(value, kNoMin, kNoMax));
}

/// A missing upper limit is the mirror image of a missing lower one, so it survives negation.
Wide UpperLimit(const Bounds& bounds) { return bounds.max == kNoMax ? -Wide{kNoMin} : bounds.max; }

}  // namespace

Bounds BoundsOfType(DataType dtype) {
  if (dtype.is_bool()) return {0, 1};
  if (dtype.is_uint()) return {0, Saturate((Wide{1} << dtype.bits()) - 1)};
  if (!dtype.is_int()) return {};
  Wide half = Wide{1} << (dtype.bits() - 1);
  return {Saturate(-half), Saturate(half - 1)};
}

Bounds operator+(const Bounds& a, const Bounds& b) {
  return {a.min == kNoMin || b.min == kNoMin ? kNoMin : Saturate(Wide{a.min} + b.min),
          a.max == kNoMax || b.max == kNoMax ? kNoMax : Saturate(Wide{a.max} + b.max)};
}

Bounds operator-(const Bounds& a, const Bounds& b) { return a + b * Bounds{-1, -1}; }

Bounds operator*(const Bounds& a, const Bounds& b) {
  auto [least, greatest] = std::minmax({Wide{a.min} * b.min, a.min * UpperLimit(b),
                                        UpperLimit(a) * b.min, UpperLimit(a) * UpperLimit(b)});
  return {Saturate(least), Saturate(greatest)};
}

Bounds operator/(const Bounds& a, const Bounds& b) {
  if (b.min < 0) return Union(a, a * Bounds{-1, -1});
  int64_t least = std::max<int64_t>(b.min, 1);
  int64_t greatest = std::max<int64_t>(b.max, 1);
  Bounds result{a.min == kNoMin ? kNoMin : FloorDivide(a.min, a.min < 0 ? least : greatest),
                a.max == kNoMax ? kNoMax : FloorDivide(a.max, a.max < 0 ? greatest : least)};
  return b.min == 0 ? Union(result, {0, 0}) : result;
}

Bounds operator%(const Bounds& a, const Bounds& b) {
  Bounds result{b.min < 0 ? b.min + 1 : 0, b.max > 0 ? b.max - 1 : 0};
  if (a.min >= 0) result.max = std::min(result.max, a.max);
  return result;
}

Bounds Min(const Bounds& a, const Bounds& b) {
  return {std::min(a.min, b.min), std::min(a.max, b.max)};
}

Bounds Max(const Bounds& a, const Bounds& b) {
  return {std::max(a.min, b.min), std::max(a.max, b.max)};
}

Bounds Union(const Bounds& a, const Bounds& b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max)};
}

}  // namespace tvm::arith
