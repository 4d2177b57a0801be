#pragma once

#include "arith/facts.h"

namespace tvm::arith {

/// Whether it matters where `expr` is evaluated: it loads, or it checks an index.
bool ReadsMemory(const tir::Expr& expr);

/// Plain interval arithmetic over an expression of any type, all lanes together. It knows where
/// values wrap, and nothing of how they are related. It says nothing of a uint64 but its sign.
Summary Summarize(Facts& facts, const tir::Expr& expr);

}  // namespace tvm::arith
