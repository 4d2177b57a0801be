#pragma once

#include "ir/identity_map.h"
#include "tir/traverse.h"

namespace tvm::arith {

/// Users write indices in int32, and the simplifier reasons about int64. This translates between
/// the two, taking int32 arithmetic not to overflow.
class IndexMirror {
 public:
  /// Says that `extent`, if it is a variable, is a dimension. Comes before its first use.
  void DeclareSize(const tir::Expr& extent);

  /// The same value, with int64 in the place of int32.
  tir::Expr Widen(const tir::Expr& expr);
  /// An expression over the widened variables, as one of the same type over the original ones.
  tir::Expr Restore(const tir::Expr& wide) const;
  /// As `Restore`, but with int32 in the place of int64 if nothing that was widened had that type
  /// and every constant fits.
  tir::Expr Narrow(const tir::Expr& wide) const;

 private:
  tir::Expr Mirror(const tir::Var& var, int64_t min, int64_t max);

  ir::IdentityMap<tir::Expr, tir::Expr> widened_;
  tir::VarMap originals_;
  bool saw_int64_ = false;
};

}  // namespace tvm::arith
