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

}  // namespace

bool TensorType::is_static() const {
  return std::all_of(shape.begin(), shape.end(),
                     [](const tir::Expr& extent) { return tir::AsInt(extent).has_value(); });
}

tir::Expr TensorType::StorageSize() const {
  tir::Expr size = 1;
  for (int axis = 0; axis < rank(); ++axis) size = size * StoredExtent(*this, axis);
  return arith::Simplify(size);
}

tir::Expr TensorType::OffsetOf(const std::vector<tir::Expr>& indices) const {
  std::vector<tir::Expr> stored_indices;
  std::vector<tir::Expr> stored_shape;
  for (int level = 0; level < rank(); ++level) {
    const int axis = layout.order.empty() ? level : layout.order[level];
    stored_indices.push_back(indices[axis] + BorderAt(layout.border_before, axis));
    stored_shape.push_back(StoredExtent(*this, axis));
  }
  return tir::Flatten(stored_indices, stored_shape);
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
  return stream;
}

}  // namespace tvm::graph
