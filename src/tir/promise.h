#pragma once

#include "tir/op.h"

// A definition tells the simplifier and the kernels the range of an integer by binding it to a
// variable of that range.

namespace tvm::tir {

/// `value`, which the caller knows to lie in [least, most].
inline Expr PromiseRange(const Expr& value, int64_t least, int64_t most) {
  const Var var = Var::From(Variable{{value.dtype()}, "bounded", least, most});
  return MakeLet(var, value, var);
}

/// Null, unless `expr` has that form.
inline const Let* AsPromise(const Expr& expr) {
  const auto* let = expr.As<Let>();
  return let != nullptr && let->body.same_as(let->var) ? let : nullptr;
}

}  // namespace tvm::tir
