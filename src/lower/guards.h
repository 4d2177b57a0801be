#pragma once

#include <vector>

#include "arith/analyzer.h"
#include "tir/stmt.h"

namespace tvm::lower {

/// A test inside a loop that is expected to go one way except at the loop's edges: a branch on an
/// uneven split or on padding, or the clamp of an index that varies with a vector's lane.
struct Guard {
  /// In iteration `i` of the loop, the test always goes that way if `offset + stride * i >= 0`.
  /// The offset can be evaluated before the loop, and the stride is not 0.
  tir::Expr offset;
  int64_t stride;
  /// No other statement in the loop is nested in more loops that survive lowering.
  bool is_hot;
};

std::vector<Guard> FindGuards(arith::Analyzer& analyzer, const tir::For& loop);

}  // namespace tvm::lower
