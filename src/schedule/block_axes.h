#pragma once

#include <vector>

#include "schedule/step.h"
#include "tir/traverse.h"

// Reads and changes the axes of a block.

namespace tvm::schedule {

std::vector<tir::Var> VarsOf(const std::vector<tir::IterVar>& axes);
std::vector<tir::Expr> ExtentsOf(const std::vector<tir::IterVar>& axes);

/// The distinct lists of indices at which the block's init and body use a buffer.
std::vector<std::vector<tir::Expr>> IndicesOf(const tir::Block& block, const tir::Buffer& buffer);

/// Refuses unless `map` takes `count` indices, and uses nothing else but the function's symbols.
void RequireIndexMap(const Step& step, const tir::PrimFunc& func, const IndexMap& map,
                     size_t count);

/// Refuses unless `map` keeps the indices in `shape` apart.
Inverse RequireInverse(const Step& step, const IndexMap& map, const std::vector<tir::Expr>& shape);

/// The block with `axes` for its own, whose old ones have the values `old_axes` in terms of those.
tir::Block WithAxes(tir::Block block, std::vector<tir::IterVar> axes, const tir::VarMap& old_axes);

/// If a block stores at a bijection of its spatial axes, as it does once its buffer has another
/// layout, makes those indices its axes. It then runs as before, but may be a `Producer`.
tir::Stmt WithAxesOfStore(const Step& step, const tir::Stmt& body, const BlockRef& block);

/// A block that runs once for each point of its axes, in serial loops that hold nothing else.
struct PlainNest {
  Path path;                           ///< To the outermost loop.
  std::vector<const tir::For*> loops;  ///< An axis of extent 1 may have none.
  const tir::Block* block;
};

PlainNest RequirePlainNest(const Step& step, const tir::PrimFunc& func, const BlockRef& block);

}  // namespace tvm::schedule
