#pragma once

#include <cstdint>
#include <functional>

#include "kernels/gpu/row_config.h"

namespace tvm::kernels::gpu {

/// One of the threads that share a sweep: it takes every `count`th item, from `index` on.
struct Member {
  tir::Expr index;
  int64_t count;
};

/// Writes what one thread does for one item of rows.
class RowThread {
 public:
  RowThread(tir::Builder& code, const RowConfig& config, const tir::Expr& row_item);

  /// Reduces this thread's share of the terms, into a local buffer with an element for each row.
  tir::Buffer Reduce(const Reduction& reduction, const Member& member);
  /// Later sweeps find a reduction's total in `values`, a local buffer of the same form.
  void SetTotal(const tir::Var& total, const tir::Buffer& values);
  /// Stores this thread's share of the last sweep.
  void StoreResults(const RowSweeps& sweeps, const Member& member);

 private:
  using LaneBody = std::function<void(const tir::Expr& lane, const tir::VarMap& point)>;

  Space SpaceOf(const std::vector<te::Axis>& axes, const std::vector<tir::Expr>& exprs) const;
  /// Runs `body` for each lane of the thread's items in `steps` steps from number `first` on.
  void Sweep(const Space& space, const Member& member, const tir::Expr& first,
             const tir::Expr& steps, const LaneBody& body);
  /// Reduces those items lane by lane, in runs of `run` steps.
  tir::Buffer ReduceSteps(const Reduction& reduction, const Space& space, const Member& member,
                          const tir::Expr& first, const tir::Expr& steps, int64_t run);

  tir::Builder& code_;
  const RowConfig& config_;
  Space::Point row_;
  std::vector<std::pair<tir::Var, tir::Buffer>> totals_;
};

}  // namespace tvm::kernels::gpu
