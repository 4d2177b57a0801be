#pragma once

#include "ir/identity_map.h"
#include "lower/gpu/grid.h"

namespace tvm::lower {

/// Knows along which axes the threads of a block may see different values. Shared and global memory
/// look the same to all of them, since barriers order its use.
class Divergence {
 public:
  /// The body's thread loops may be as written or already mapped to the grid.
  explicit Divergence(const Grid& grid);

  Axes Of(const tir::Expr& expr) const;
  /// Of what it holds, if it is local.
  Axes Of(const tir::Buffer& buffer) const;
  /// Of the expressions that the statement itself evaluates.
  Axes OfOperands(const tir::Stmt& stmt) const;
  /// Of whether and how often its body runs. Being a thread loop does not count.
  Axes OfControl(const tir::Stmt& stmt) const;

  void Define(const tir::Var& var, Axes axes);

 private:
  void Spread(const tir::Stmt& stmt, Axes control);
  void Add(const void* object, Axes axes);

  std::unordered_map<const void*, Axes> axes_;  ///< Of variables and local buffers.
  std::vector<tir::Var> defined_;               ///< Keeps their addresses from being used again.
  bool changed_ = false;
};

}  // namespace tvm::lower
