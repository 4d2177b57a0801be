#pragma once

#include <array>
#include <bitset>
#include <string>
#include <vector>

#include "tir/stmt.h"

namespace tvm::lower {

/// Some of x, y and z.
using Axes = std::bitset<3>;

/// 0, 1 or 2, for a loop that is bound to x, y or z.
inline size_t AxisOf(tir::ForKind kind) {
  return (static_cast<size_t>(kind) - static_cast<size_t>(tir::ForKind::kBlockX)) % 3;
}

/// Such as "threadIdx.x".
std::string ThreadName(tir::ForKind kind);

/// A kernel as most passes see it: a nest of loops over the blocks and threads along z, y and x,
/// around what one thread does.
///
/// The thread loops that the kernel was written with stay in `body`, with one iteration each, until
/// it is simplified. They mark the code in which threads were promised to be independent.
struct Grid {
  struct Dimension {
    tir::Var index;
    tir::Expr extent = 1;  ///< A constant for threads, and what the host can compute for blocks.
  };

  /// The number of loops in the nest.
  static constexpr size_t kDepth = 6;
  static constexpr size_t DepthOfThreads(size_t axis) { return kDepth - 1 - axis; }

  /// One block of one thread.
  explicit Grid(tir::Stmt body);
  /// Takes the nest apart. Simplification may have removed any of its loops.
  static Grid Of(tir::Stmt nest);

  tir::Stmt Nest() const;
  int64_t ThreadsAlong(size_t axis) const;
  /// The axes that have more than one thread.
  Axes ThreadAxes() const;

  std::array<Dimension, 3> blocks;
  std::array<Dimension, 3> threads;
  tir::Stmt body;
};

/// Whether `stmt` is or holds a loop of a kind that `picks` accepts.
bool HasLoop(const tir::Stmt& stmt, bool (*picks)(tir::ForKind));

/// Those that `stmt` loads from or stores to, in order of first use.
std::vector<tir::Buffer> BuffersTouchedBy(const tir::Stmt& stmt);

bool IsInstruction(const tir::Stmt& stmt, tir::InstructionOp op);

/// The element that an argument of an `Instruction` is the place of, or null.
const tir::Load* PlaceOf(const tir::Expr& argument);

}  // namespace tvm::lower
