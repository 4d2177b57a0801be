#pragma once

#include <array>
#include <optional>
#include <vector>

#include "kernels/computation.h"

namespace tvm::kernels::cpu {

/// A pooling of squares that lie side by side, and so never cross one of Winograd's patches:
///
///   total = reducer over the pixels of a square of term(pixel)
///   output[output_indices] = result(total)
///
/// The last two are in the axes of the images that it reads, at the square's first pixel.
struct SquarePool {
  static constexpr int kSide = 2;

  std::array<tir::Expr, 2> squares;  ///< How many there are, down and across.
  tir::BinaryOp reducer;
  tir::Var pixel;
  tir::Expr term;
  tir::Var total;
  tir::Expr result;
  std::vector<tir::Expr> output_indices;
};

/// For a `link` that reads `images`, two of whose axes are `positions`.
std::optional<SquarePool> MatchSquarePool(const Computation& link, const te::Stage& images,
                                          const std::array<te::Axis, 2>& positions);

}  // namespace tvm::kernels::cpu
