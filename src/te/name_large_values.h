#pragma once

#include "tir/expr.h"

namespace tvm::te {

/// Cuts an expression that is huge as a tree into small ones, which `Let` names. Users make those
/// with a loop that reads each step's value twice, and passes that follow every path through one
/// would take exponential time. No value is computed where it was not before.
tir::Expr NameLargeValues(const tir::Expr& expr);

}  // namespace tvm::te
