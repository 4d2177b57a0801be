#pragma once

#include <cstddef>
#include <iosfwd>
#include <vector>

#include "arith/summarize.h"
#include "tir/stmt.h"

namespace tvm::arith {

/// One load or store, with all that surrounds it. Its expressions use only loop variables and the
/// function's own symbols. It points into the statement that it came from.
struct Access {
  tir::Buffer buffer;
  std::vector<tir::Expr> indices;
  bool is_write = false;
  /// It may touch any element: it is a vector or padded access, or takes an address.
  bool is_opaque = false;
  /// Whether it runs depends on more than `guards`.
  bool is_uncertain = false;
  std::vector<const tir::For*> loops;  ///< Outermost first.
  std::vector<tir::Expr> guards;       ///< It runs only where all of these hold.
  size_t allocation_depth = 0;         ///< How many of `loops` are outside the buffer's `Allocate`.
  /// The bounds of loops at this depth and beyond use only loop variables and symbols.
  size_t irregular_depth = 0;
  tir::Stmt statement;                ///< The one whose own expressions make it.
  const tir::Block* block = nullptr;  ///< The innermost.
  bool in_init = false;
  size_t position = 0;  ///< Its rank in the program's text. A store follows the loads in it.

  /// Whether a loop around it has a constant extent of zero or less.
  bool IsDead() const;
  /// A place inside the first `depth` loops, of which nothing else is known.
  Access OuterLoops(size_t depth) const;
};

/// Shows it as its block spells it: `C[i, j] in block "matmul"`.
std::ostream& operator<<(std::ostream& stream, const Access& access);

/// In order of position.
std::vector<Access> CollectAccesses(const tir::Stmt& stmt);
std::vector<Access> AccessesOf(const std::vector<Access>& accesses, const tir::Buffer& buffer);

/// The number of loops around both.
size_t SharedDepth(const Access& a, const Access& b);
/// Whether `loop` helps to give a value to one of the block's axes of this kind.
bool Feeds(const tir::For& loop, const tir::Block& block, tir::IterKind kind);
/// The number of loops outside all of those that the access's block reduces over.
size_t ReductionDepth(const Access& access);

/// The operands of nested `&&`, without those that are the constant true.
std::vector<tir::Expr> Conjuncts(const tir::Expr& condition);
tir::Expr Conjunction(const std::vector<tir::Expr>& conditions);

}  // namespace tvm::arith
