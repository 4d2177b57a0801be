#pragma once

#include <vector>

#include "arith/region.h"
#include "schedule/step.h"

// Writes a block into new loops, and puts those among the statements of a function.

namespace tvm::schedule {

/// Loops over a box. `values` are the indices in the box that they give.
class Nest {
 public:
  /// A range of one element gets a loop only if `preserve_unit_loops`.
  Nest(const arith::Box& box, bool preserve_unit_loops);

  const std::vector<tir::Expr>& values() const { return values_; }

  /// The loops around `block`, whose axes take `values`. It runs where those are in range and
  /// `conditions` hold. `outer` are the loops that will be around the result.
  tir::Stmt Around(tir::Block block, std::vector<tir::Expr> conditions,
                   const std::vector<const tir::For*>& outer) const;

 private:
  std::vector<tir::For> loops_;
  std::vector<tir::Expr> values_;
};

/// A block that copies `from` to `to`, which has the same shape. Its axes have no values yet.
tir::Block CopyBlock(const BlockRef& name, const tir::Buffer& from, const tir::Buffer& to);

/// Puts `stmt` directly inside the last of `outer`, or in the function if there are none: before
/// the first statement there that holds one of `blocks`, or else at the end.
tir::Stmt InsertBefore(const tir::Stmt& body, const std::vector<const tir::For*>& outer,
                       const std::vector<BlockRef>& blocks, const tir::Stmt& stmt);
/// After the last statement there that holds one of `blocks`, or else at the start.
tir::Stmt InsertAfter(const tir::Stmt& body, const std::vector<const tir::For*>& outer,
                      const std::vector<BlockRef>& blocks, const tir::Stmt& stmt);

/// The names of the blocks in which these are.
std::vector<BlockRef> BlocksOf(const std::vector<arith::Access>& accesses);

/// Makes `blocks` use `to` wherever they use `from`.
tir::Stmt Redirect(const tir::Stmt& body, const std::vector<BlockRef>& blocks,
                   const tir::Buffer& from, const tir::Buffer& to);

using IndexRewriter = std::function<std::vector<tir::Expr>(std::vector<tir::Expr>)>;

/// Puts `to` in place of `from`, also where that is allocated, with `place` of the old indices.
tir::Stmt Relocate(const tir::Stmt& stmt, const tir::Buffer& from, const tir::Buffer& to,
                   const IndexRewriter& place);

/// The block's body under its predicate, after its init under a test that every reduction axis is
/// 0. Leaves the blocks inside it.
tir::Stmt RemoveBlock(const tir::Block& block);

}  // namespace tvm::schedule
