#pragma once

#include <optional>
#include <vector>

#include "tir/expr.h"

namespace tvm::schedule {

/// A function from indices to indices, such as `(i, j) -> (j // 4, i, j % 4)`.
struct IndexMap {
  std::vector<tir::Var> indices;
  std::vector<tir::Expr> results;

  /// There is a value for each of `indices`.
  std::vector<tir::Expr> operator()(const std::vector<tir::Expr>& values) const;
};

/// A shape that holds the results for all indices in `shape`, if they are bounded and not negative.
/// A remainder gets a dimension as large as its divisor.
std::optional<std::vector<tir::Expr>> MapShape(const IndexMap& map,
                                               const std::vector<tir::Expr>& shape);

struct Inverse {
  std::vector<tir::Expr> shape;  ///< What `MapShape` gives.
  IndexMap map;
  /// Over `map.indices`: whether nothing is mapped there. It is the constant false for a bijection.
  tir::Expr is_padding;
};

/// Nothing unless `map` can be shown to keep the indices in `shape` apart.
std::optional<Inverse> Invert(const IndexMap& map, const std::vector<tir::Expr>& shape);

}  // namespace tvm::schedule
