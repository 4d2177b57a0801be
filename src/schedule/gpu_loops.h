#pragma once

#include <vector>

#include "schedule/dependence.h"

// What a function's GPU loops need, beyond independent iterations, to do what they would do in
// sequence. In sequence each iteration of a thread loop has its own copy of a shared buffer that is
// allocated inside it, and runs all of an inner loop on the same axis. On a GPU there is one copy,
// and each thread runs one iteration of the inner loop.

namespace tvm::schedule {

/// Whether the conflict is only between the terms of a reduction that `loop` runs over, which
/// threads can combine.
bool IsThreadReduction(const Conflict& conflict, const tir::For& loop);

/// Refuses a body whose GPU loops are nested in an order that no GPU has, or whose threads would
/// disagree about work or memory that they share.
void RequireThreadsAgree(const Step& step, const tir::Stmt& body,
                         const std::vector<arith::Access>& accesses);

}  // namespace tvm::schedule
