#pragma once

#include <functional>
#include <string>
#include <vector>

#include "target/target.h"
#include "tir/builder.h"

// Writes the tile form of the loop IR: work that the threads of one GPU block do together. Tiles
// stand in a block loop, among serial loops, bindings and branches that are the same for the whole
// block, and never in a thread loop. Each of four rows is summed by 64 threads like this:
//
//   Tiling tiling{4, length, {.lanes = 4}, {.lanes = 64}};
//   tir::Buffer sums = Fragment(code, "sums", tiling.OneColumn(), zero);
//   Reduce(code, tiling, sums, BinaryOp::kAdd, [&](Expr i, Expr j) { return x({first + i, j}); });
//   Map(code, tiling.OneColumn(), [&](Expr i, Expr) { code.Store(y, {first + i}, sums({i, 0})); });

namespace tvm::kernels::gpu {

/// A rectangle of points, and how threads share them. An extent may be symbolic, or leave some
/// threads with fewer points. Along an extent of 1 every thread has the point, and one of them
/// makes the stores to global and shared memory.
struct Tiling {
  tir::Expr rows;
  tir::Expr columns;
  tir::TileAxis down;    ///< Shares the rows.
  tir::TileAxis across;  ///< Shares the columns. A run becomes a vector where memory allows.

  /// The same in all the tiles of a block.
  int64_t threads() const { return down.groups * down.lanes * across.groups * across.lanes; }
  Tiling OneColumn() const { return {rows, 1, down, across}; }
  Tiling OneRow() const { return {1, columns, down, across}; }
};

/// A block for each point of a box. Neighbouring blocks differ along its last axis.
void ForEachBlockIn(tir::Builder& code, const std::vector<tir::Expr>& extents,
                    const tir::Builder::NestBody& body);

using PointBody = std::function<void(const tir::Expr& row, const tir::Expr& column)>;
using PointValue = std::function<tir::Expr(const tir::Expr& row, const tir::Expr& column)>;

/// Registers for each point of a tiling with constant extents, until the end of the scope. The
/// tiles that touch a fragment have the same `down` and `across`, and index it by their own row and
/// column, or by 0 where its extent is 1. Along such an axis their runs may differ.
tir::Buffer Fragment(tir::Builder& code, const std::string& name, const Tiling& tiling,
                     DataType dtype);
/// With `initial` at every point.
tir::Buffer Fragment(tir::Builder& code, const std::string& name, const Tiling& tiling,
                     const tir::Expr& initial);

/// Runs `body`, which may write any statements, for each point. The points are independent.
void Map(tir::Builder& code, const Tiling& tiling, const PointBody& body);
/// Stores `value` at each point of a fragment or a shared buffer.
void Assign(tir::Builder& code, const Tiling& tiling, const tir::Buffer& target,
            const PointValue& value);

/// Combines what `result` holds with the values along each axis on which its extent is 1. `result`
/// is a fragment, so all the threads along such an axis then have it.
void Reduce(tir::Builder& code, const Tiling& tiling, const tir::Buffer& result,
            tir::BinaryOp reducer, const PointValue& value);

/// Fills a shared buffer, whose shape is that of `tiling`, from global memory. It is fastest if
/// `value` is an aligned load, or `IfThenElse(condition, load, 0)` with one condition for each run.
void Copy(tir::Builder& code, const Tiling& tiling, const tir::Buffer& shared,
          const PointValue& value);

/// Adds the product of `left(row, k)` and `right(k, column)` to the fragment `sums`. Each operand
/// is an element of a shared buffer, in either order of its indices, and is converted to the type
/// of the sums. On tensor cores, which lower/gpu/lower_tiles.h says how to ask for, `left` may also
/// be a fragment.
void Multiply(tir::Builder& code, const Tiling& tiling, const tir::Buffer& sums, int64_t depth,
              const PointValue& left, const PointValue& right);

/// A serial loop whose `body` starts with copies, into buffers that nothing else writes and that
/// only the body reads. The copies of up to `stages` steps are under way at once, and one that is
/// the same in every step is made once.
void Pipeline(tir::Builder& code, const tir::Expr& steps, int64_t stages,
              const tir::Builder::LoopBody& body);

}  // namespace tvm::kernels::gpu
