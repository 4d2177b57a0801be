#pragma once

#include <optional>
#include <vector>

#include "kernels/row_program.h"

namespace tvm::kernels {

/// A bias this low is a mask: adding it to a score gives the bias again, and any higher float
/// leaves that key a weight of exactly 0. A fill such as -1e4 or -1e9 is not one, since a row with
/// every key masked would stop being uniform.
inline constexpr double kHighestMask = -1e30;

/// A row program read as attention, for each point of `batch` and each `query`:
///
///   product(key)    = sum over `depth` of query_element(query, depth) * key_element(key, depth)
///   largest         = max over `key` of score(product(key), key)
///   sum             = sum over `key` of exp(score - largest)
///   weighted(width) = sum over `key` of exp(score - largest) * value_element(key, width)
///   output[output_indices] = result(weighted(width), sum, largest, width)
struct SoftmaxProduct {
  std::vector<te::Axis> batch;
  te::Axis query, key, depth, width;
  tir::Expr query_element, key_element, value_element;
  tir::Var product, largest, sum, weighted;
  tir::Expr score;
  tir::Expr result;
  std::vector<tir::Expr> output_indices;
};

std::optional<SoftmaxProduct> MatchSoftmaxProduct(const Computation& computation,
                                                  const RowProgram& program);

}  // namespace tvm::kernels
