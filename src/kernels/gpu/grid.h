#pragma once

#include <cstdint>

#include "target/target.h"
#include "tir/builder.h"

// The loops that make a launch. They are written even if their extent is 1.

namespace tvm::kernels::gpu {

/// The size of a block that has no reason for another: a power of two.
int64_t ThreadsPerBlock(const target::GpuFacts& gpu);

/// Runs `body` in each of `count` blocks. Lowering folds more than one axis of a grid allows.
void ForEachBlock(tir::Builder& code, const tir::Expr& count, const tir::Builder::LoopBody& body);

/// Runs `body` in each thread of a block.
void ForEachThread(tir::Builder& code, int64_t threads, const tir::Builder::LoopBody& body);

/// A whole launch, with a thread for each of `count` items.
void ForEachItem(tir::Builder& code, const tir::Expr& count, const target::GpuFacts& gpu,
                 const tir::Builder::LoopBody& body);

/// Runs `body` if `index < count`. `index` runs up to the next multiple of `step`, so there is no
/// test if `count` is such a multiple.
void IfInside(tir::Builder& code, const tir::Expr& index, const tir::Expr& count,
              const tir::Expr& step, const tir::Builder::Body& body);

}  // namespace tvm::kernels::gpu
