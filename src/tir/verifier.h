#pragma once

#include "tir/function.h"

// Each of these throws an internal error that shows the first fault and where it is.

namespace tvm::tir {

/// Checks a function in any form: operands' types, ranks, that every variable and buffer is in
/// scope, and that statements bind each of them once. An access has an index for each dimension,
/// or one flat index.
void Verify(const PrimFunc& func);

/// Also checks those promises of lower/lower.h that show in the function's structure.
void VerifyFlat(const PrimFunc& func);

/// Checks one node against its direct operands.
void VerifyTypes(const Expr& expr);
void VerifyTypes(const Stmt& stmt);

/// The same check, for a caller that has an error of its own to give.
bool HasValidTypes(const Call& call);

}  // namespace tvm::tir
