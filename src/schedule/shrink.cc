#include "schedule/shrink.h"

#include <algorithm>

#include "arith/interval.h"
#include "schedule/allocation.h"
#include "schedule/nest.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;

/// A limit above this says only that sizes fit in their type, and is no size to allocate.
constexpr int64_t kMaxRoundedExtent = 1024;

/// The part of a buffer that is kept.
struct Window {
  Buffer buffer;
  std::vector<Expr> origin;

  std::vector<Expr> Shift(std::vector<Expr> indices) const {
    for (size_t axis = 0; axis < indices.size(); ++axis)
      indices[axis] = indices[axis] - origin[axis];
    return indices;
  }
};

std::optional<Window> WindowOf(std::vector<arith::Access> accesses, const Buffer& buffer) {
  if (std::any_of(accesses.begin(), accesses.end(), [&](const arith::Access& access) {
        return access.is_opaque || access.indices.size() != buffer->shape.size();
      })) {
    return std::nullopt;
  }
  std::erase_if(accesses, [](const arith::Access& access) { return access.IsDead(); });
  if (accesses.empty()) return std::nullopt;

  size_t depth = accesses[0].allocation_depth;
  arith::Access outer = accesses[0].OuterLoops(depth);
  arith::AccessAnalyzer analyzer(outer);
  std::vector<Expr> shape = buffer->shape;
  std::vector<Expr> origin(shape.size(), 0);
  arith::Box box = BoxInUse(accesses, depth);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto& [min, extent] = box[axis];
    if (extent.same_as(shape[axis])) continue;
    int64_t limit = analyzer.BoundsOf(extent).max;
    if (AsInt(extent) || limit <= kMaxRoundedExtent) {
      if (analyzer.IsAtMost(shape[axis], limit)) continue;
      shape[axis] = std::max<int64_t>(limit, 0);
    } else if (analyzer.IsInvariant(extent, 0)) {
      shape[axis] = Max(extent, 0);
    } else {
      continue;
    }
    origin[axis] = min;
  }
  if (StructuralEqual(shape, buffer->shape)) return std::nullopt;
  return Window{Buffer(buffer->name, buffer->dtype, shape, buffer->scope), origin};
}

}  // namespace

Stmt ShrinkAllocations(const Stmt& body, const std::function<bool(const Buffer&)>& picks) {
  std::vector<arith::Access> accesses = arith::CollectAccesses(body);
  return RewriteStmts(body, [&](const Stmt& stmt) -> Stmt {
    const auto* allocate = stmt.As<Allocate>();
    if (!allocate || !picks(allocate->buffer)) return stmt;
    const Buffer& whole = allocate->buffer;
    std::optional<Window> window = WindowOf(arith::AccessesOf(accesses, whole), whole);
    if (!window) return stmt;
    return Relocate(stmt, whole, window->buffer, std::bind_front(&Window::Shift, *window));
  });
}

}  // namespace tvm::schedule
