#pragma once

#include <cstdint>
#include <iosfwd>
#include <vector>

#include "tir/expr.h"

namespace tvm::graph {

/// Where a tensor's elements lie in its storage. The default is dense and row-major.
struct Layout {
  /// The axes from outermost to innermost, or empty for 0, 1, 2, ...
  std::vector<int> order{};
  /// Zeros before and after each axis, or empty for none. The producer writes them on every run.
  std::vector<int64_t> border_before{};
  std::vector<int64_t> border_after{};

  bool operator==(const Layout&) const = default;
};

struct TensorType {
  DataType dtype;
  std::vector<tir::Expr> shape;  ///< Simplified, so a static dimension is a constant.
  Layout layout{};

  int rank() const { return static_cast<int>(shape.size()); }
  bool is_static() const;
  /// How many elements its storage holds, with the border.
  tir::Expr StorageSize() const;
  /// The position in storage of the element at `indices`, which may lie in the border.
  tir::Expr OffsetOf(const std::vector<tir::Expr>& indices) const;
};

/// Whether the dtypes and the shapes are equal as written. Layouts do not count.
bool SameLogicalType(const TensorType& a, const TensorType& b);

/// The dimensions of a shape that is static.
std::vector<int64_t> StaticShape(const std::vector<tir::Expr>& shape);

/// As "float32[1, 3, height, width]".
std::ostream& operator<<(std::ostream& stream, const TensorType& type);

}  // namespace tvm::graph
