#pragma once

#include <cstdint>

#include "ir/identity_map.h"
#include "tir/expr.h"

namespace tvm::graph {

/// The least value of each symbol that passes the checks so far.
///
/// After a strided window, a length is something like `n // 5 - 1`, and only the window's check
/// says that this is not negative. Without that, a shape that the model computes is full of choices
/// that hide which dimensions are equal.
class LeastSizes {
 public:
  /// From now on `condition` holds.
  void Learn(const tir::Expr& condition);

  bool CanProve(const tir::Expr& condition) const;
  /// `expr` simplified, with the comparisons that are known decided, and with floor divisions for
  /// the truncating ones that cannot differ. Maxima stay as the shapes of earlier tensors have
  /// them.
  tir::Expr Decide(const tir::Expr& expr) const;

 private:
  int64_t LeastOf(const tir::Var& symbol) const;

  ir::IdentityMap<tir::Var, int64_t> least_;
};

}  // namespace tvm::graph
