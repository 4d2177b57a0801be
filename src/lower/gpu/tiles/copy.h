#pragma once

#include "lower/gpu/tiles/block_context.h"

namespace tvm::lower::tiles {

/// A thread's part of a copy, in two halves between which other work can hide the loads' latency.
/// In each, `step` gives the variable of the pipeline around the copy.
class TileCopy {
 public:
  TileCopy(const tir::Tile& tile, const BlockContext& block);

  const tir::Buffer& target() const { return target_; }
  bool Uses(const tir::Var& var) const {
    return tir::Uses(condition_, var) || tir::Uses(value_, var);
  }
  /// Whether `StartAsync` can do it: each run is 4, 8 or 16 aligned bytes, or zeros.
  bool can_be_async() const { return can_be_async_; }
  void StartAsync(tir::Builder& code, const tir::VarMap& step) const;

  /// Room for what the thread copies.
  tir::Buffer AllocateRegisters(tir::Builder& code) const;
  void Load(tir::Builder& code, const tir::Buffer& registers, const tir::VarMap& step) const;
  void Store(tir::Builder& code, const tir::Buffer& registers) const;

 private:
  /// `point` with the row, and the run's number, at `first`.
  tir::VarMap RunAt(const Slots& first, tir::VarMap point) const;

  TileShare share_;
  tir::Buffer target_;
  tir::Var run_{"run"};
  tir::Var element_{"element"};
  tir::Expr condition_;  ///< Where it is false, a whole run is zeros.
  tir::Expr value_;      ///< Over the row, `run_` and `element_`.
  bool can_be_async_ = false;
};

/// A copy that nothing overlaps.
tir::Stmt LowerCopy(const tir::Tile& tile, const BlockContext& block);

}  // namespace tvm::lower::tiles
