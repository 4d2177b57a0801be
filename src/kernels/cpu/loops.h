#pragma once

#include <functional>
#include <vector>

#include "target/target.h"
#include "tir/builder.h"

// The loop shapes that the CPU templates share: tasks, blocks and vectors.

namespace tvm::kernels::cpu {

/// How many elements of `dtype` fill a register. Narrow types are widened to compute, so they count
/// as 32 bits.
int LanesOf(DataType dtype, const target::CpuFacts& cpu);

/// With fewer points than this, a whole nest is less work than waking the other cores.
int64_t FewestParallelPoints(int64_t instructions_per_point);

/// How many leading loops of a nest to fuse into its parallel loop. None, if it typically has too
/// few points.
size_t ParallelDepth(const std::vector<tir::Expr>& extents, int64_t instructions_per_point,
                     const target::CpuFacts& cpu);

/// A loop nest whose points are independent, parallel to `ParallelDepth`.
void TaskNest(tir::Builder& code, const std::vector<tir::Expr>& extents,
              int64_t instructions_per_point, const target::CpuFacts& cpu,
              const tir::Builder::NestBody& body);

using BlockBody = std::function<void(tir::Expr start, int count)>;

/// Block number `block` of [0, extent), cut into blocks of `size`. `body` always gets a constant
/// count, so it needs no masks: it is written again for a short last block, whose elements it gets
/// one at a time if `extent` is symbolic.
void InBlock(tir::Builder& code, const tir::Expr& block, const tir::Expr& extent, int size,
             const BlockBody& body);
/// Every block, in order.
void ForEachBlock(tir::Builder& code, const tir::Expr& extent, int size, const BlockBody& body);

/// [0, count) as vectors of `lanes`, and then a shorter one, with no loop left at run time.
void InVectors(tir::Builder& code, int count, int lanes, const tir::Builder::LoopBody& body);

/// [0, extent) as vectors of `lanes`, with no loop left if it is short and static.
void AlongRow(tir::Builder& code, const tir::Expr& extent, int lanes,
              const tir::Builder::LoopBody& body);

}  // namespace tvm::kernels::cpu
