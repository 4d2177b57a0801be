#include "lower/gpu/fold_grid.h"

#include <algorithm>

#include "arith/analyzer.h"
#include "support/error.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// Keeps a block's number well inside int64.
constexpr double kMostBlocks = 0x1p62;

/// How many of `total` blocks go along an axis before the next one is used.
int64_t RowLength(const Expr& total, int64_t limit) {
  const std::optional<int64_t> count = AsInt(total);
  if (!count || *count <= 0) return limit;
  // Equal rows leave the fewest blocks idle.
  const int64_t rows = (*count - 1) / limit + 1;
  return (*count - 1) / rows + 1;
}

/// Along z, y and x.
std::vector<Expr> BlockCounts(const Grid& grid) {
  std::vector<Expr> extents;
  for (size_t axis = 3; axis-- > 0;) {
    extents.push_back(arith::Simplify(Max(grid.blocks[axis].extent, 0)));
  }
  return extents;
}

}  // namespace

void RequireRoomForGrid(const Grid& grid, const runtime::GpuLimits& limits, Builder& host) {
  const std::vector<Expr> extents = BlockCounts(grid);
  const DataType real = DataType::Float(64);
  Expr total = Const(real, 1);
  double most = 1;
  double room = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    total = total * CastTo(real, extents[axis]);
    most *= static_cast<double>(arith::Analyzer().BoundsOf(extents[axis]).max);
    room *= static_cast<double>(limits.blocks[axis]);
  }
  room = std::min(room, kMostBlocks);
  if (most <= room) return;
  const std::string limit = Text("the target's limit on blocks is ", Join(limits.blocks, " * "));
  if (AsFloat(total)) {
    throw Unsupported("a kernel has ", Join(extents, " * "), " blocks, but ", limit, ".");
  }
  host.Assert(total <= Const(real, room), "a kernel has {} * {} * {} blocks, but " + limit,
              extents);
}

Expr GridFits(const Grid& grid, const runtime::GpuLimits& limits) {
  Expr fits = BoolConst(true);
  for (size_t axis = 0; axis < 3; ++axis) {
    fits = fits && arith::Simplify(grid.blocks[axis].extent <= limits.blocks[axis]);
  }
  return fits;
}

Grid FoldGrid(const Grid& grid, const runtime::GpuLimits& limits, size_t axes) {
  const Expr total = arith::Simplify(Product(BlockCounts(grid)));
  Grid folded(grid.body);
  folded.threads = grid.threads;
  Expr position = 0;
  Expr stride = 1;
  Expr remaining = total;
  for (size_t axis = 0;; ++axis) {
    const int64_t length = RowLength(remaining, limits.blocks[axis]);
    const bool is_last = axis + 1 == axes || arith::CanProve(remaining <= length);
    folded.blocks[axis].extent = is_last ? remaining : arith::Simplify(Min(remaining, length));
    position = position + folded.blocks[axis].index * stride;
    if (is_last) break;
    stride = stride * length;
    remaining = arith::Simplify(CeilDiv(remaining, length));
  }

  std::vector<Var> indices;
  std::vector<Expr> extents;
  for (size_t axis = 3; axis-- > 0;) {
    if (IsInt(grid.blocks[axis].extent, 1)) continue;
    indices.push_back(grid.blocks[axis].index);
    extents.push_back(grid.blocks[axis].extent);
  }
  // The clamp changes nothing, but shows the number's range to a pass that does not read guards.
  const Var number("block");
  const std::vector<Expr> values = Unflatten(Min(number, total - 1), extents);
  for (size_t i = 0; i < indices.size(); ++i) {
    folded.body = Bind{{}, indices[i], values[i], folded.body};
  }
  folded.body = Bind{{}, number, position, If{{}, number < total, folded.body}};
  return folded;
}

}  // namespace tvm::lower
