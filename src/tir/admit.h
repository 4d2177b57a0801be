#pragma once

#include <cstdint>

#include "tir/function.h"

// The way in for nodes that a user's program or file puts together. Each `Admit` takes a node whose
// parts were admitted, and gives it back as tir/op.h and tir/builder.h would have built it. What
// they or the verifier refuse is the user's mistake here, and is thrown as invalid input.

namespace tvm::tir {

Expr Admit(const Expr& expr);
Stmt Admit(const Stmt& stmt);
Buffer Admit(const Buffer& buffer);
/// A statement may occur several times in the body: each then gets variables of its own.
PrimFunc Admit(const PrimFunc& func);

/// What a walk over a node costs.
struct Measure {
  int64_t levels = 0;      ///< Of its recursion.
  int64_t statements = 0;  ///< That it visits. It remembers expressions, but not these.
};

Measure MeasureOf(const Expr& expr);
Measure MeasureOf(const Stmt& stmt);

/// The node, through the constructor that checks, types and folds it.
Expr Reconstruct(const Expr& expr);

}  // namespace tvm::tir
