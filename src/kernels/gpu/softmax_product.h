#pragma once

#include <optional>
#include <vector>

#include "kernels/gpu/operand.h"
#include "kernels/row_program.h"

namespace tvm::kernels::gpu {

/// A row program read as attention, for each point of `batch` and each `query`:
///
///   product(key)    = sum over `depth` of queries(query, depth) * keys(key, depth)
///   largest         = max over `key` of score(product(key), key)
///   sum             = sum over `key` of exp(score - largest)
///   weighted(width) = sum over `key` of exp(score - largest) * values(width, key)
///   output[output_indices] = result(weighted(width), sum, largest, width)
struct SoftmaxProduct {
  std::vector<te::Axis> batch;
  te::Axis query, key, depth, width;
  Operand queries, keys, values;
  tir::Var product, largest, sum, weighted;
  tir::Expr score;
  tir::Expr result;
  std::vector<tir::Expr> output_indices;
};

std::optional<SoftmaxProduct> MatchSoftmaxProduct(const Computation& computation,
                                                  const RowProgram& program);

}  // namespace tvm::kernels::gpu
