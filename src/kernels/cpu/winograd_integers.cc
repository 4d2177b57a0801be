#include "kernels/cpu/winograd_integers.h"

#include <bit>

#include "kernels/cpu/words.h"
#include "tir/promise.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

/// How many times larger than an operand its transform in both dimensions can be.
struct Growth {
  int side;
  int64_t input;
  int64_t filter;
};
constexpr Growth kGrowths[] = {{4, 100, 144}, {2, 4, 9}};

/// In both dimensions.
uint32_t ScaleOf(const WinogradTransform& transform) {
  return transform.scale() * transform.scale();
}

/// Modulo 2^32. Each of Newton's steps doubles the bits that are right.
uint32_t InverseOf(uint32_t odd) {
  uint32_t inverse = odd;
  while (inverse * odd != 1) inverse *= 2 - inverse * odd;
  return inverse;
}

int64_t LargestSum(const Contraction& convolution) {
  int64_t largest = INT64_MAX;
  tir::VisitExprs(convolution.result, [&](const Expr& expr) {
    const tir::Let* promise = tir::AsPromise(expr);
    if (promise != nullptr && promise->value.same_as(convolution.total) &&
        promise->var->min == -promise->var->max)
      largest = promise->var->max;
  });
  return largest;
}

}  // namespace

int LargestExactSide(const Contraction& convolution) {
  const std::optional<NarrowFactor> input = AsNarrowFactor(convolution.left);
  const std::optional<NarrowFactor> filter = AsNarrowFactor(convolution.right);
  if (!input || !filter) return 1;
  for (const Growth& growth : kGrowths) {
    const uint32_t scale = ScaleOf(WinogradTransform(growth.side, true));
    if (input->magnitude * growth.input <= INT16_MAX &&
        filter->magnitude * growth.filter <= INT16_MAX &&
        LargestSum(convolution) <= INT32_MAX >> std::countr_zero(scale))
      return growth.side;
  }
  return 1;
}

Expr Unscaled(const Expr& output, const WinogradTransform& transform) {
  const int twos = std::countr_zero(ScaleOf(transform));
  const auto inverse = static_cast<int32_t>(InverseOf(ScaleOf(transform) >> twos));
  return tir::MakeBinary(tir::BinaryOp::kShiftRight, output * inverse, twos);
}

}  // namespace tvm::kernels::cpu
