#include "arith/inverse.h"

#include <algorithm>

#include "arith/interval.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::arith {
namespace {

using namespace tir;

/// `unknown`, an expression of the loops, equals `value`, an expression of the element.
struct Equation {
  Expr unknown;
  Expr value;
};

struct Term {
  Expr atom;
  Expr coefficient;
};

class Solver {
 public:
  Solver(const Access& access, size_t fixed) : access_(access), fixed_(fixed), analyzer_(access) {
    for (size_t depth = fixed; depth < access.loops.size(); ++depth) {
      const For& loop = *access.loops[depth];
      if (IsInt(loop.extent, 1) && AsInt(loop.min)) solutions_[loop.var] = loop.min;
    }
  }

  VarMap Solve(const std::vector<Expr>& indices, const std::vector<Expr>& element) {
    // The spelling that splits and fusions leave is the easiest to undo. Simplifying helps where
    // one has cut across another, as in o * 4 % 8 + i.
    for (bool simplify : {false, true}) {
      open_.clear();
      for (size_t axis = 0; axis < indices.size(); ++axis) {
        if (ReadsMemory(indices[axis]) || IsKnown(indices[axis])) continue;
        open_.push_back(
            {simplify ? analyzer_.Simplify(indices[axis]) : indices[axis], element[axis]});
      }
      ReduceAll();
    }
    return solutions_;
  }

 private:
  void ReduceAll() {
    for (size_t next = 0; next < open_.size();) {
      if (Reduce(Equation(open_[next]))) {
        open_.erase(open_.begin() + static_cast<ptrdiff_t>(next));
        next = 0;
      } else {
        ++next;
      }
    }
  }

  bool IsKnown(const Expr& expr) const {
    return std::none_of(access_.loops.begin() + fixed_, access_.loops.end(), [&](const For* loop) {
      return !solutions_.contains(loop->var) && Uses(expr, loop->var);
    });
  }

  /// Adds simpler equations that say the same, if it can.
  bool Reduce(const Equation& equation) {
    if (IsKnown(equation.unknown)) return true;
    if (Var var = Var::From(equation.unknown); var.defined()) {
      solutions_[var] = equation.value;
      return true;
    }
    const auto* binary = equation.unknown.As<Binary>();
    if (!binary || equation.unknown.dtype() != kIndexType) return false;
    if (binary->op == BinaryOp::kFloorMod) return Rejoin(*binary, equation.value);
    return Separate(equation);
  }

  /// x follows from x % d and x // d.
  bool Rejoin(const Binary& remainder, const Expr& value) {
    if (!analyzer_.IsInvariant(remainder.b, fixed_)) return false;
    Expr quotient = remainder.a / remainder.b;
    auto match = std::find_if(open_.begin(), open_.end(), [&](const Equation& other) {
      return StructuralEqual(other.unknown, quotient);
    });
    if (!analyzer_.IsPositive(remainder.b)) return false;
    if (match != open_.end()) {
      open_.push_back({remainder.a, match->value * remainder.b + value});
      return true;
    }
    auto range = analyzer_.Relax(remainder.a, fixed_);
    if (!range || !analyzer_.IsAtMost(0, range->min) ||
        !analyzer_.IsAtMost(range->max, remainder.b - 1)) {
      return false;
    }
    open_.push_back({remainder.a, value});
    return true;
  }

  /// high and low follow from high * stride + low, if low spans no more than the stride.
  bool Separate(const Equation& equation) {
    std::vector<Term> terms;
    Expr value = equation.value;
    CollectTerms(equation.unknown, 1, true, terms, value);
    if (terms.size() == 1) {
      const Term& term = terms[0];
      if (term.atom.same_as(equation.unknown)) return false;
      if (AsInt(term.coefficient).value_or(0) == 0 && !analyzer_.IsPositive(term.coefficient)) {
        return false;
      }
      open_.push_back({term.atom, value / term.coefficient});
      return true;
    }
    return std::any_of(terms.begin(), terms.end(), [&](const Term& term) {
      auto constant = AsInt(term.coefficient);
      return SeparateAt(constant ? Expr(std::abs(*constant)) : term.coefficient, terms, value);
    });
  }

  bool SeparateAt(const Expr& stride, const std::vector<Term>& terms, const Expr& value) {
    Expr high = 0;
    Expr low = 0;
    for (const Term& term : terms) {
      if (StructuralEqual(term.coefficient, stride)) {
        high = high + term.atom;
      } else if (AsInt(stride) && AsInt(term.coefficient) && IsInt(term.coefficient % stride, 0)) {
        high = high + term.atom * (term.coefficient / stride);
      } else {
        low = low + term.atom * term.coefficient;
      }
    }
    if (IsInt(low, 0)) return false;
    auto range = analyzer_.Relax(low, fixed_);
    if (!range) return false;
    if (!analyzer_.IsAtMost(range->max - range->min, stride - 1) &&
        !analyzer_.Holds(low - range->min < stride)) {
      return false;
    }
    open_.push_back({high, (value - range->min) / stride});
    open_.push_back({low, (value - range->min) % stride + range->min});
    return true;
  }

  /// Moves the known terms over to `value`. A guarded sum stays whole, to keep its tighter limit.
  void CollectTerms(const Expr& expr, const Expr& coefficient, bool is_root,
                    std::vector<Term>& terms, Expr& value) {
    if (IsKnown(expr)) {
      value = value - Substitute(expr, solutions_) * coefficient;
      return;
    }
    const auto* binary = expr.As<Binary>();
    if (binary && (is_root || !IsGuarded(expr))) {
      if (binary->op == BinaryOp::kAdd || binary->op == BinaryOp::kSub) {
        if (AsInt(coefficient)) {
          Expr second = binary->op == BinaryOp::kAdd ? coefficient : -coefficient;
          CollectTerms(binary->a, coefficient, false, terms, value);
          return CollectTerms(binary->b, second, false, terms, value);
        }
      } else if (binary->op == BinaryOp::kMul) {
        if (analyzer_.IsInvariant(binary->b, fixed_)) {
          return CollectTerms(binary->a, coefficient * binary->b, false, terms, value);
        }
        if (analyzer_.IsInvariant(binary->a, fixed_)) {
          return CollectTerms(binary->b, coefficient * binary->a, false, terms, value);
        }
      }
    }
    terms.push_back({expr, coefficient});
  }

  bool IsGuarded(const Expr& expr) const {
    return std::any_of(access_.guards.begin(), access_.guards.end(), [&](const Expr& guard) {
      const auto* less = guard.As<Binary>();
      return less && less->op == BinaryOp::kLess && StructuralEqual(less->a, expr);
    });
  }

  const Access& access_;
  size_t fixed_;
  AccessAnalyzer analyzer_;
  std::vector<Equation> open_;
  VarMap solutions_;
};

std::vector<Expr> MakeElement(size_t rank) {
  std::vector<Expr> element;
  for (size_t axis = 0; axis < rank; ++axis) element.push_back(Var("x"));
  return element;
}

}  // namespace

std::vector<bool> PinnedLoops(const Access& a, const Access& b, size_t fixed) {
  std::vector<Expr> element = MakeElement(a.indices.size());
  auto solve = [&](const Access& access) {
    return Solver(access, fixed)
        .Solve(access.is_opaque ? std::vector<Expr>{} : access.indices, element);
  };
  VarMap from_a = solve(a);
  VarMap from_b = a.position == b.position ? from_a : solve(b);
  std::vector<bool> pinned(SharedDepth(a, b), true);
  for (size_t depth = fixed; depth < pinned.size(); ++depth) {
    const Var& var = a.loops[depth]->var;
    pinned[depth] =
        from_a.contains(var) && from_b.contains(var) &&
        (StructuralEqual(from_a[var], from_b[var]) || CanProveEqual(from_a[var], from_b[var]));
  }
  return pinned;
}

std::vector<bool> PinnedLoops(const Access& access, const std::vector<Expr>& values, size_t fixed) {
  VarMap solutions = Solver(access, fixed).Solve(values, MakeElement(values.size()));
  std::vector<bool> pinned(access.loops.size(), true);
  for (size_t depth = fixed; depth < pinned.size(); ++depth) {
    pinned[depth] = solutions.contains(access.loops[depth]->var);
  }
  return pinned;
}

}  // namespace tvm::arith
