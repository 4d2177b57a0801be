#pragma once

#include "target/target.h"
#include "tir/function.h"

namespace tvm::lower {

/// Takes a function in any form to the flat form that code generators read:
///
/// - There are no blocks, and every loop is serial or parallel and starts at 0. No parallel loop
///   holds another, and each of its iterations is worth being a task of its own.
/// - Every load and store has one index: the element's row-major position in its buffer. Buffers
///   keep their identity and shape. A vector access is contiguous if its index is a ramp of stride
///   1, and may have a mask.
/// - `Intrinsic::kIfThenElse` has a scalar condition, `kCheckedIndex` has scalar operands, and
///   there is no `kLoadOr`.
/// - float16 and bfloat16 values are only loaded, stored, selected, broadcast, reinterpreted and
///   cast.
/// - The intrinsics from `kExp` to `kAtanh` on float32 are spelled out in arithmetic.
/// - `kFloorDiv` and `kFloorMod` on integers remain only where the dividend is not negative and the
///   divisor is positive, so they are unsigned divisions. Integer `kDiv` and `kMod` never see a
///   divisor of 0 or overflow. Shift counts are in range.
tir::PrimFunc Lower(const tir::PrimFunc& func, const target::Target& target);

/// For tests: makes `Lower`, in every thread, verify its input and the result of each pass.
void VerifyAfterEachPass(bool enabled);

}  // namespace tvm::lower
