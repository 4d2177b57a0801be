#pragma once

#include <cstdint>
#include <iosfwd>
#include <vector>

#include "tir/expr.h"

namespace tvm::graph {

/// Takes a tensor as rows along its innermost axis, and packs neighbouring rows into one stream, in
/// which they take turns. The last tiles have one row fewer, so that no tile is much shorter.
struct Tiles {
  int rows = 0;  ///< At least 2, or 0 for no tiles.
  int turn = 0;  ///< Elements of one row that lie together. It divides the length of a row.

  bool operator==(const Tiles&) const = default;
};

/// Where a tensor's elements lie in its storage. The default is dense and row-major.
struct Layout {
  /// The axes from outermost to innermost, or empty for 0, 1, 2, ...
  std::vector<int> order{};
  /// Zeros before and after each axis, or empty for none. The producer writes them on every run.
  std::vector<int64_t> border_before{};
  std::vector<int64_t> border_after{};
  Tiles tiles{};  ///< Never together with a border.

  bool operator==(const Layout&) const = default;
};

struct TensorType {
  DataType dtype;
  std::vector<tir::Expr> shape;  ///< Simplified, so a static dimension is a constant.
  Layout layout{};

  int rank() const { return static_cast<int>(shape.size()); }
  bool is_static() const;
  /// The extent of the axis that is innermost in storage. The rank is at least 1.
  const tir::Expr& RowLength() const;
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
