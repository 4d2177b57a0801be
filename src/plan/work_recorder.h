#pragma once

#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "plan/frame.h"
#include "runtime/model/work_table.h"

namespace tvm::plan {

/// Describes a host function's launches for the profiler. Each amount is a slot, so `prepare`
/// computes those that depend on symbols.
class WorkRecorder {
 public:
  explicit WorkRecorder(Frame& frame) : frame_(frame) {}

  /// Notes that the next launch uses a part of the scratch memory that `whole` fills.
  void AddScratchUse(const graph::Value& whole, runtime::BufferId buffer, const tir::Expr& offset);
  /// `call` is a kCallKernel node.
  void AddLaunch(const graph::Node& call);
  void EndStretch() { live_.clear(); }

  runtime::FunctionWork Finish() { return std::move(work_); }

 private:
  Frame& frame_;
  runtime::FunctionWork work_;
  ir::IdentityMap<graph::Value, size_t> live_;  ///< The positions of this stretch's tensors.
};

/// The bytes of the section.
std::string WriteWork(const std::vector<runtime::FunctionWork>& functions);

}  // namespace tvm::plan
