#pragma once

#include <functional>
#include <optional>

#include "arith/access.h"
#include "arith/analyzer.h"

namespace tvm::arith {

/// Inclusive symbolic limits.
struct Interval {
  tir::Expr min;
  tir::Expr max;
};

/// Reasons about expressions at the place of one access, which must outlive it.
class AccessAnalyzer : public Analyzer {
 public:
  explicit AccessAnalyzer(const Access& access);

  /// Limits of `expr`, wherever the access runs, over the loops at `depth` and beyond. They use
  /// only the loops outside, and keep the spelling that `expr` gives those.
  std::optional<Interval> Relax(const tir::Expr& expr, size_t depth);
  /// Whether `expr` has one value throughout the loops at `depth` and beyond.
  bool IsInvariant(const tir::Expr& expr, size_t depth) const;
  /// Whether `condition` holds wherever the access runs, given that it stays inside its buffer.
  bool Holds(const tir::Expr& condition);
  bool IsPositive(const tir::Expr& expr);
  bool IsAtMost(const tir::Expr& a, const tir::Expr& b);
  /// Runs `body` with all of `conditions` taken as true.
  void AssumingAll(std::vector<tir::Expr> conditions, const std::function<void()>& body);

 private:
  std::optional<Interval> RelaxNode(const tir::Expr& expr, size_t depth);
  std::optional<Interval> RelaxBinary(const tir::Binary& binary, size_t depth);

  const Access& access_;
  std::vector<tir::Expr> positives_;
  bool is_simplified_ = false;
};

}  // namespace tvm::arith
