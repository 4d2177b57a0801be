#pragma once

#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "arith/index_mirror.h"
#include "arith/interval.h"

namespace tvm::arith {

/// Answers a user's questions about expressions in int32 or int64, under a fixed set of facts.
class UserAnalyzer {
 public:
  /// A variable, its least value and its extent.
  using Range = std::tuple<tir::Var, tir::Expr, tir::Expr>;

  UserAnalyzer(const std::vector<Range>& ranges, const std::vector<tir::Expr>& conditions);

  tir::Expr Simplify(const tir::Expr& expr);
  Bounds BoundsOf(const tir::Expr& expr);
  /// (coefficient, base), such that the value is `coefficient * x + base` for some integer x.
  std::pair<int64_t, int64_t> CongruenceOf(const tir::Expr& expr);
  /// Inclusive limits of `expr` that use none of the variables in the ranges.
  std::optional<Interval> Relax(const tir::Expr& expr);

 private:
  /// Gives `question` an analyzer that knows the facts.
  void Ask(const std::function<void(AccessAnalyzer&)>& question);
  tir::Expr Narrowed(const tir::Expr& wide, DataType dtype) const;

  IndexMirror mirror_;
  std::vector<tir::For> loops_;  ///< One for each range.
  std::vector<tir::Expr> conditions_;
};

}  // namespace tvm::arith
