#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tir/function.h"

// Schedule primitives. Each is a checked rewrite of a function that keeps its results. A refused
// step throws ScheduleError and leaves the function as it was.

namespace tvm::schedule {

/// A step that was refused. The message names the step and the accesses in its way.
class ScheduleError : public Error {
 public:
  explicit ScheduleError(const std::string& message) : Error(ErrorKind::kInvalidInput, message) {}
};

/// A loop is named by its variable, and a block by its name, which is unique in its function.
using LoopRef = tir::Var;
using BlockRef = std::string;

/// The loops around a block, outermost first.
std::vector<LoopRef> GetLoops(const tir::PrimFunc& func, const BlockRef& block);

/// One factor may be left out. A guard covers iterations past the end.
std::vector<LoopRef> Split(tir::PrimFunc& func, const LoopRef& loop,
                           const std::vector<std::optional<tir::Expr>>& factors);
LoopRef Fuse(tir::PrimFunc& func, const std::vector<LoopRef>& loops);
void Reorder(tir::PrimFunc& func, const std::vector<LoopRef>& loops);
void Parallel(tir::PrimFunc& func, const LoopRef& loop);
void Vectorize(tir::PrimFunc& func, const LoopRef& loop);
void Unroll(tir::PrimFunc& func, const LoopRef& loop);

}  // namespace tvm::schedule
