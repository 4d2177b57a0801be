#pragma once

#include "target/target.h"
#include "tir/function.h"

namespace tvm::lower {

/// Rewrites the body of each block loop that holds a `Tile` as one loop over threadIdx.x: what a
/// single thread does, with local buffers for fragments. The result may hold any `Instruction`. A
/// shared buffer that `kCopyAsync` fills comes with all the barriers that it needs, and the others
/// with none. kernels/gpu/tiles.h says what form each tile must have.
///
/// A product runs on tensor cores if the GPU has them and
/// - its sums are float32, and its operands both float16, both bfloat16 or, if TF32 is allowed,
/// both
///   float32;
/// - each warp has a multiple of 16 rows, in 8 lanes with runs of 1, and a multiple of 16 columns,
///   in 4 lanes with runs of 2. Runs of 4 or 8 will do if the right operand is stored as [column,
///   k];
/// - its depth is a multiple of 32 bytes;
/// - a left operand that is a fragment is of 16 bits, and each warp has whole rows of it.
tir::PrimFunc LowerTiles(const tir::PrimFunc& func, const target::GpuFacts& gpu);

}  // namespace tvm::lower
