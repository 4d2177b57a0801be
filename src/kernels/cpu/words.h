#pragma once

#include <optional>

#include "kernels/cpu/tile.h"

// Neighbours along a sum of narrow integers are joined into int32 words, of which one instruction
// takes the dot product.

namespace tvm::kernels::cpu {

/// Up to this magnitude, two products of a weight and a uint8 sum to an int16.
inline constexpr int64_t kLargestSmallWeight = 64;

/// The fastest exact way to multiply `rows` rows by int8 weights of at most this magnitude, if any
/// is faster than int32.
std::optional<target::IntegerDot> ChooseIntegerDot(int64_t rows, int64_t largest_weight,
                                                   const target::Target& target);

/// An int32 factor that is a narrow integer.
struct NarrowFactor {
  tir::Expr value;    ///< In its own type.
  int64_t magnitude;  ///< The most that its type and its definition allow.
};
std::optional<NarrowFactor> AsNarrowFactor(const tir::Expr& factor);

/// How a tile multiplies words.
struct WordFormat {
  DataType left;
  DataType right;
  MultiplyAdd multiply_add;
  /// Vector registers that `multiply_add` needs for itself.
  int scratch_registers;

  int elements() const { return 4 / left.bytes(); }
  /// The facts from which to choose a tile.
  target::CpuFacts ForTile(target::CpuFacts cpu) const;
};
WordFormat FormatOfHalves();
WordFormat FormatOf(target::IntegerDot dot, int64_t largest_weight, const target::CpuFacts& cpu);

/// The word that holds `element(0)` lowest, and as many more of `dtype` as fit.
tir::Expr JoinWord(DataType dtype, const std::function<tir::Expr(int)>& element);

}  // namespace tvm::kernels::cpu
