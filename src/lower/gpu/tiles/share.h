#pragma once

#include <array>
#include <functional>

#include "lower/gpu/thread_reduction.h"
#include "tir/builder.h"
#include "tir/traverse.h"

// Which points of a tile one thread has. It numbers its own along each axis by slots.

namespace tvm::lower::tiles {

/// Whether threads hold a tile as they hold the sums of `mma.sync`. A run of 4 or 8 along columns
/// joins the pairs of several instructions.
bool IsTensorCoreLayout(const std::vector<tir::TileAxis>& layout);

int64_t ThreadsOf(const std::vector<tir::TileAxis>& layout);

/// How many slots a thread needs for an axis of this extent.
tir::Expr SlotsOf(const tir::TileAxis& axis, const tir::Expr& extent);

struct AxisShare {
  tir::Var var;
  tir::Expr extent;
  tir::TileAxis axis;  ///< Its run is 1 if the extent is.
  ThreadDigit group_digit;
  ThreadDigit lane_digit;
  tir::Expr group;
  tir::Expr lane;

  /// Whether the axis has one point, which every thread has.
  bool is_replicated() const;
  tir::Expr slots() const { return SlotsOf(axis, extent); }
  tir::Expr Position(const tir::Expr& slot) const { return Position(slot, lane); }
  /// For any lane of this thread's group.
  tir::Expr Position(const tir::Expr& slot, const tir::Expr& of_lane) const;
};

using Slots = std::array<tir::Expr, 2>;

/// The two outer loops of a tile, as one thread sees them.
struct TileShare {
  TileShare(const tir::Tile& tile, const tir::Expr& thread);

  using SlotsBody = std::function<void(const Slots&)>;

  /// Calls `write` with the first slots of each run along columns that starts inside the tile. Only
  /// a long loop along an axis for which `unrolls` is false is left for run time.
  void ForEachRun(tir::Builder& code, std::array<bool, 2> unrolls, const SlotsBody& write) const;
  /// Calls `write` with those slots of a run that lie inside the tile.
  void ForEachInRun(tir::Builder& code, const Slots& first, bool as_vector,
                    const SlotsBody& write) const;
  /// The values of the two loops' variables.
  tir::VarMap PointAt(const Slots& slots) const;

  std::array<AxisShare, 2> axes;
  tir::Stmt body;
};

}  // namespace tvm::lower::tiles
