#pragma once

#include <optional>
#include <vector>

#include "schedule/step.h"

// The one dependence check. Two accesses conflict if they may touch the same element and one of
// them writes it.

namespace tvm::schedule {

/// A pair of conflicting accesses, with the loops in which they may do so from different
/// iterations.
struct Conflict {
  arith::Access write;
  arith::Access other;
  std::vector<const tir::For*> carriers;  ///< Outermost first.
};

/// The conflicts between iterations of `loops`, which are nested directly in one another.
std::vector<Conflict> FindConflicts(const std::vector<arith::Access>& accesses,
                                    const std::vector<const tir::For*>& loops);

/// `iterations of k all write C[i, j] in block "C"`, and the like.
std::string Describe(const Conflict& conflict, const tir::For& carrier);

/// Refuses a body in which iterations of a parallel, vectorized or bound loop conflict.
void RequireIndependentLoops(const Step& step, const tir::Stmt& body);

}  // namespace tvm::schedule
