#pragma once

#include <string>

#include "arith/region.h"

// A buffer lives in the innermost loop across whose iterations it carries no value. Each iteration
// then has its own, so a parallel loop may hold a cache or recompute a producer.

namespace tvm::schedule {

bool IsAllocated(const tir::Stmt& body, const tir::Buffer& buffer);
tir::Stmt WithoutAllocation(const tir::Stmt& body, const tir::Buffer& buffer);
/// Allocates `buffer` in each iteration of a loop, in place of any allocation it has.
tir::Stmt AllocateIn(const tir::Stmt& body, const tir::Var& loop_var, const tir::Buffer& buffer);

/// Allocates `buffer` in its innermost loop, or around all of `body`, in place of any allocation it
/// has.
tir::Stmt PlaceAllocation(const tir::Stmt& body, const tir::Buffer& buffer);

/// What one iteration of the first `depth` loops touches of a buffer. A GPU block has one copy of a
/// shared buffer, so for that it is what all iterations of the thread loops among them touch.
arith::Box BoxInUse(std::vector<arith::Access> accesses, size_t depth);

/// Moves each allocation to that loop, if it is further in.
tir::Stmt SinkAllocations(const tir::Stmt& body);

/// Function attributes that begin with this, and end in "factor" and "offset", ask for the stride
/// of a buffer's axis. `axis` is negative, since lowering may add dimensions in front.
std::string AlignmentPrefix(const tir::Buffer& buffer, int64_t axis);

}  // namespace tvm::schedule
