#pragma once

#include <vector>

#include "kernels/computation.h"

namespace tvm::kernels {

/// A computation read as one small program that runs for each of many independent rows. Softmax
/// and normalization have a row for each vector that they normalize, and pooling and a depthwise
/// convolution have one for each output element. At worst there is a single row.
struct RowProgram {
  std::vector<te::Axis> rows;
  /// The stages for one row. Their tensors lack the dimensions of `rows` and those of extent 1, and
  /// their values use the variables of `rows`.
  std::vector<te::Stage> stages;
  tir::Buffer output;
  std::vector<tir::Expr> output_indices;
};

RowProgram AsRowProgram(const Computation& computation);

/// About how many scalar instructions one row takes.
int64_t EstimateRowInstructions(const RowProgram& program);

}  // namespace tvm::kernels
