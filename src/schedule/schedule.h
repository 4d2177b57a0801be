#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/error.h"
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

/// The statements that these name today.
tir::Stmt GetBlock(const tir::PrimFunc& func, const BlockRef& block);
tir::Stmt GetLoop(const tir::PrimFunc& func, const LoopRef& loop);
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
/// `thread_axis` is blockIdx, threadIdx or vthread, with .x, .y or .z. A virtual thread's loop is
/// checked as a thread's, and stays serial.
void BindToAxis(tir::PrimFunc& func, const LoopRef& loop, const std::string& thread_axis);

/// Makes `consumers`, or all readers if there are none, read a copy of the `index`th buffer that
/// `block` reads. Returns the block that copies.
BlockRef CacheRead(tir::PrimFunc& func, const BlockRef& block, int64_t index, tir::Scope scope,
                   const std::vector<BlockRef>& consumers = {});
/// Makes `block` write a new buffer, which `consumers` then read. Returns the block that copies it
/// to the old one.
BlockRef CacheWrite(tir::PrimFunc& func, const BlockRef& block, int64_t index, tir::Scope scope,
                    const std::vector<BlockRef>& consumers = {});

/// Moves a producer into a loop of its consumers, to compute what each iteration needs.
/// For a shared buffer, that is what all of the block's threads need.
void ComputeAt(tir::PrimFunc& func, const BlockRef& block, const LoopRef& loop,
               bool preserve_unit_loops = false);
/// Moves a consumer into a loop of its producers, to use what each iteration makes.
/// One that reads a shared buffer goes after the thread loops, to use what all threads made.
void ReverseComputeAt(tir::PrimFunc& func, const BlockRef& block, const LoopRef& loop,
                      bool preserve_unit_loops = false);
void ComputeInline(tir::PrimFunc& func, const BlockRef& block);
void ReverseComputeInline(tir::PrimFunc& func, const BlockRef& block);

struct Decomposition {
  BlockRef init;
  BlockRef update;
};

/// Makes a reduction's init a block of its own, just before `loop`.
Decomposition DecomposeReduction(tir::PrimFunc& func, const BlockRef& block, const LoopRef& loop);
/// Gives each iteration of a reduction loop its own partial result, along `factor_axis` of a new
/// buffer. Returns the block that computes those.
BlockRef RFactor(tir::PrimFunc& func, const LoopRef& loop, int64_t factor_axis);

}  // namespace tvm::schedule
