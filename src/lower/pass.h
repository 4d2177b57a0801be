#pragma once

#include "tir/function.h"

// What the lists of passes for CPUs and for GPUs have in common.

namespace tvm::lower {

/// As `VerifyAfterEachPass` set it.
bool VerifiesEachPass();

/// Gives back the result of a pass, after verifying it if that is asked for. This is also where a
/// compilation can be interrupted.
tir::PrimFunc Finished(const char* pass, tir::PrimFunc result);

/// For tests: `observer` sees the result of each pass, on any thread. Null removes it.
void ObservePasses(void (*observer)(const char* pass, const tir::PrimFunc& result));

tir::PrimFunc Simplify(const tir::PrimFunc& func);

}  // namespace tvm::lower
