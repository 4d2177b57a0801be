#pragma once

#include <optional>
#include <vector>

#include "kernels/computation.h"

namespace tvm::kernels {

/// A computation read as batches of matrix products with an epilogue:
///
///   total = sum over `reduction` of left(batch, rows, reduction) * right(batch, column, reduction)
///   output[output_indices] = result(batch, rows, column, total)
///
/// In a convolution the pixels are rows, the filters are columns and the groups are the batch.
struct Contraction {
  std::vector<te::Axis> batch;
  std::vector<te::Axis> rows;
  te::Axis column;
  std::vector<te::Axis> reduction;
  tir::Expr left;
  tir::Expr right;  ///< The operand that is worth packing: the constant one, if there is one.
  tir::Var total;
  tir::Expr result;
  std::vector<tir::Expr> output_indices;
};

/// The factors of a stage that sums products.
struct Factors {
  tir::Expr a;
  tir::Expr b;
};
std::optional<Factors> AsSumOfProducts(const te::Stage& stage);

/// Whether an index of `load` adds a reduction axis of `stage` to a spatial one.
bool SlidesWindow(const tir::Load& load, const te::Stage& stage);

/// Finds a contraction from the access pattern alone. There is none where each operand element is
/// used too few times to repay packing, as in a depthwise convolution or a dot product.
std::optional<Contraction> MatchContraction(const Computation& computation);

}  // namespace tvm::kernels
