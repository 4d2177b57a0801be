#include "arith/analyzer.h"

#include <algorithm>

#include "arith/division.h"
#include "arith/simplifier.h"
#include "arith/summarize.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::arith {

using namespace tir;

Analyzer::Analyzer() : simplifier_(std::make_unique<Simplifier>()) {}
Analyzer::~Analyzer() = default;

void Analyzer::Bind(const Var& var, const Expr& min, const Expr& extent) {
  simplifier_->BindRange(var, min, extent);
}

void Analyzer::BindValue(const Var& var, const Expr& value) { simplifier_->BindValue(var, value); }

void Analyzer::Assuming(const Expr& condition, const std::function<void()>& body) {
  Facts::Scope scope(simplifier_->facts());
  simplifier_->Assume(condition, true);
  body();
}

void Analyzer::Scoped(const std::function<void()>& body) {
  Facts::Scope scope(simplifier_->facts());
  body();
}

Expr Analyzer::Simplify(const Expr& expr) { return simplifier_->Simplify(expr); }

Bounds Analyzer::BoundsOf(const Expr& expr) {
  Facts& facts = simplifier_->facts();
  if (expr.dtype() != kIndexType) return Summarize(facts, Simplify(expr)).bounds;
  Polynomial value = simplifier_->ReadValue(expr);
  Bounds plain = facts.BoundsOf(value);
  Bounds other = BoundsByFractions(facts, value);
  return {std::max(plain.min, other.min), std::min(plain.max, other.max)};
}

bool Analyzer::CanProve(const Expr& condition) { return IsInt(Simplify(condition), 1); }

bool Analyzer::CanProveEqual(const Expr& a, const Expr& b) {
  if (a.same_as(b)) return true;
  if (a.dtype() == kIndexType && b.dtype() == kIndexType) return CanProve(Equal(a - b, 0));
  return StructuralEqual(Simplify(a), Simplify(b));
}

std::optional<Expr> Analyzer::StrideOf(const Expr& expr, const Var& var) {
  if (!Uses(expr, var)) return IntConst(expr.dtype(), 0);
  if (expr.dtype() != kIndexType) return std::nullopt;
  Polynomial value = simplifier_->ReadValue(expr);
  Division parts = LongDivide(value, Polynomial::Of(simplifier_->facts().AtomOf(var)));
  Expr stride = simplifier_->Write(parts.quotient);
  if (Uses(stride, var) || Uses(simplifier_->Write(parts.remainder), var)) return std::nullopt;
  return stride;
}

Expr Simplify(const Expr& expr) { return expr.As<IntImm>() ? expr : Analyzer().Simplify(expr); }

bool CanProve(const Expr& condition) { return IsInt(Simplify(condition), 1); }

bool CanProveEqual(const Expr& a, const Expr& b) {
  if (a.As<IntImm>() && b.As<IntImm>()) return AsInt(a) == AsInt(b);
  return Analyzer().CanProveEqual(a, b);
}

std::optional<Expr> ExactQuotient(const Expr& a, const Expr& b) {
  Simplifier simplifier;
  Polynomial dividend = simplifier.ReadValue(a);
  auto quotient = DivideExactly(dividend, simplifier.ReadValue(b));
  return quotient ? std::optional(simplifier.Write(*quotient)) : std::nullopt;
}

}  // namespace tvm::arith
