#include "graph/type.h"

#include <algorithm>
#include <ostream>

#include "arith/analyzer.h"
#include "support/error.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::graph {
namespace {

int64_t BorderAt(const std::vector<int64_t>& border, int axis) {
  return border.empty() ? 0 : border[axis];
}

tir::Expr StoredExtent(const TensorType& type, int axis) {
  return type.shape[axis] +
         (BorderAt(type.layout.border_before, axis) + BorderAt(type.layout.border_after, axis));
}

int AxisAt(const TensorType& type, int level) {
  return type.layout.order.empty() ? level : type.layout.order[level];
}

/// From the outermost axis to the innermost, with the border.
std::vector<tir::Expr> StoredShape(const TensorType& type) {
  std::vector<tir::Expr> shape;
  for (int level = 0; level < type.rank(); ++level)
    shape.push_back(StoredExtent(type, AxisAt(type, level)));
  return shape;
}

tir::Expr CountRows(const std::vector<tir::Expr>& shape) {
  return arith::Simplify(tir::Product({shape.begin(), shape.end() - 1}));
}

/// As [tile, turn, row of the tile, element of the turn].
std::vector<tir::Expr> TiledShape(const std::vector<tir::Expr>& shape, const Tiles& tiles) {
  return {tir::CeilDiv(CountRows(shape), tiles.rows), shape.back() / tiles.turn, tiles.rows,
          tiles.turn};
}

std::vector<tir::Expr> TiledIndices(const std::vector<tir::Expr>& indices,
                                    const std::vector<tir::Expr>& shape, const Tiles& tiles) {
  const tir::Expr row =
      tir::Flatten({indices.begin(), indices.end() - 1}, {shape.begin(), shape.end() - 1});
  const tir::Expr rows = CountRows(shape);
  tir::Expr tile = row / tiles.rows;
  tir::Expr first_row = tile * tiles.rows;
  if (!arith::CanProveEqual(rows % tiles.rows, 0)) {
    const int shorter = tiles.rows - 1;
    const tir::Expr full_tiles = tir::Max(rows - tir::CeilDiv(rows, tiles.rows) * shorter, 0);
    tile = tir::Max(tile, (row - full_tiles) / shorter);
    first_row = tile * shorter + tir::Min(tile, full_tiles);
  }
  return {tile, indices.back() / tiles.turn, row - first_row, indices.back() % tiles.turn};
}

}  // namespace

const tir::Expr& TensorType::RowLength() const { return shape[AxisAt(*this, rank() - 1)]; }

bool TensorType::is_static() const {
  return std::all_of(shape.begin(), shape.end(),
                     [](const tir::Expr& extent) { return tir::AsInt(extent).has_value(); });
}

tir::Expr TensorType::StorageSize() const {
  if (layout.tiles != Tiles{})
    return arith::Simplify(tir::Product(TiledShape(StoredShape(*this), layout.tiles)));
  tir::Expr size = 1;
  for (int axis = 0; axis < rank(); ++axis) size = size * StoredExtent(*this, axis);
  return arith::Simplify(size);
}

tir::Expr TensorType::OffsetOf(const std::vector<tir::Expr>& indices) const {
  std::vector<tir::Expr> stored_indices;
  for (int level = 0; level < rank(); ++level) {
    const int axis = AxisAt(*this, level);
    stored_indices.push_back(indices[axis] + BorderAt(layout.border_before, axis));
  }
  const std::vector<tir::Expr> stored_shape = StoredShape(*this);
  if (layout.tiles == Tiles{}) return tir::Flatten(stored_indices, stored_shape);
  return tir::Flatten(TiledIndices(stored_indices, stored_shape, layout.tiles),
                      TiledShape(stored_shape, layout.tiles));
}

bool SameLogicalType(const TensorType& a, const TensorType& b) {
  return a.dtype == b.dtype && tir::StructuralEqual(a.shape, b.shape);
}

std::vector<int64_t> StaticShape(const std::vector<tir::Expr>& shape) {
  std::vector<int64_t> extents;
  for (const tir::Expr& extent : shape) {
    const std::optional<int64_t> value = tir::AsInt(extent);
    if (!value) throw InternalError("the shape ", ListText(shape), " is not static");
    extents.push_back(*value);
  }
  return extents;
}

std::ostream& operator<<(std::ostream& stream, const TensorType& type) {
  stream << type.dtype << ListText(type.shape);
  const Layout& layout = type.layout;
  if (!layout.order.empty()) stream << " order" << ListText(layout.order);
  if (!layout.border_before.empty() || !layout.border_after.empty())
    stream << " border" << ListText(layout.border_before) << ListText(layout.border_after);
  if (layout.tiles != Tiles{})
    stream << " tiles[" << layout.tiles.rows << ", " << layout.tiles.turn << "]";
  return stream;
}

}  // namespace tvm::graph
