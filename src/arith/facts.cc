#include "arith/facts.h"

#include <algorithm>

#include "support/checked.h"
#include "support/hash.h"
#include "tir/equality.h"

namespace tvm::arith {
namespace {

/// Leaves room to add two such values and a constant.
constexpr Bounds kRoomy{-(int64_t{1} << 61), int64_t{1} << 61};

// A tensor can be computed from indices alone, as a hash of a range is. Such a term is told from an
// index by a coefficient that is no stride, or by growing too large with no symbolic size in it.
constexpr Bounds kStrides{-tir::Var::kMaxSize, tir::Var::kMaxSize};
constexpr Bounds kStaticIndices{-(int64_t{1} << 31), int64_t{1} << 31};

/// A size that was declared as an int32 is symbolic too, though its type keeps it small.
bool IsStatic(const Atom& atom) {
  const auto* var = atom.expr.As<tir::Variable>();
  const bool is_size = var && var->min >= 0 && var->max == std::numeric_limits<int32_t>::max();
  return !is_size && kStaticIndices.Contains(atom.summary.bounds);
}

uint64_t IdentityOf(const tir::Expr& var) { return ir::ByIdentity()(var); }

}  // namespace

Facts::Scope::Scope(Facts& facts)
    : facts_(facts),
      atoms_(facts.atoms_.size()),
      inequalities_(facts.inequalities_.size()),
      conditions_(facts.conditions_.size()),
      narrowings_(facts.narrowings_.size()) {}

Facts::Scope::~Scope() {
  for (; facts_.narrowings_.size() > narrowings_; facts_.narrowings_.pop_back()) {
    auto [id, bounds] = facts_.narrowings_.back();
    facts_.atoms_[id - 1].summary.bounds = bounds;
  }
  facts_.atoms_.resize(atoms_);
  facts_.hashes_.resize(atoms_);
  facts_.inequalities_.resize(inequalities_);
  facts_.conditions_.resize(conditions_);
}

AtomId Facts::Add(Atom atom, uint64_t hash) {
  atoms_.push_back(std::move(atom));
  hashes_.push_back(hash);
  return static_cast<AtomId>(atoms_.size());
}

AtomId Facts::AtomOf(const tir::Var& var) {
  uint64_t hash = IdentityOf(var);
  for (auto id = static_cast<AtomId>(atoms_.size()); id > 0; --id) {
    if (hashes_[id - 1] == hash && atoms_[id - 1].expr.same_as(var)) return id;
  }
  Declare({.kind = Atom::kVariable, .summary = {}, .expr = var});
  return static_cast<AtomId>(atoms_.size());
}

void Facts::Declare(Atom variable) {
  const auto* node = variable.expr.As<tir::Variable>();
  Bounds type = BoundsOfType(node->dtype);
  Bounds& bounds = variable.summary.bounds;
  bounds.min = std::max({bounds.min, node->min, type.min});
  bounds.max = std::max(bounds.min, std::min({bounds.max, node->max, type.max}));
  uint64_t hash = IdentityOf(variable.expr);
  Add(std::move(variable), hash);
}

Polynomial Facts::Intern(Atom atom) {
  Bounds bounds = atom.summary.bounds;
  if (bounds.min == bounds.max) return bounds.min;
  // An opaque expression may have other bounds once its variables have been declared again.
  uint64_t hash = atom.kind == Atom::kOpaque
                      ? HashCombine(HashCombine(StructuralHash(atom.expr), bounds.min), bounds.max)
                      : HashCombine(HashCombine(atom.a.Hash(), atom.b.Hash()), atom.kind);
  for (auto id = static_cast<AtomId>(atoms_.size()); id > 0; --id) {
    if (hashes_[id - 1] != hash) continue;
    Atom& known = atoms_[id - 1];
    if (known.kind == atom.kind && known.a == atom.a && known.b == atom.b &&
        known.quotient == atom.quotient &&
        (atom.kind != Atom::kOpaque || StructuralEqual(known.expr, atom.expr))) {
      Narrow(id, bounds);
      return Polynomial::Of(id);
    }
  }
  return Polynomial::Of(Add(std::move(atom), hash));
}

Summary Facts::Summarize(const Polynomial& value) const {
  if (value.lost()) return {{}, true, true};
  Summary sum{{0, 0}};
  for (const Term& term : value.terms()) {
    Bounds product{term.coefficient, term.coefficient};
    Bounds static_part = product;
    sum.is_data |= term.monomial.degree() > 0 && !kStrides.Contains(product);
    for (AtomId id : term.monomial.atoms()) {
      const Summary& factor = (*this)[id].summary;
      product = product * factor.bounds;
      if (IsStatic((*this)[id])) static_part = static_part * factor.bounds;
      sum.is_data |= factor.is_data || !kRoomy.Contains(static_part);
      sum.reads_memory |= factor.reads_memory;
    }
    sum.bounds = sum.bounds + product;
  }
  return sum;
}

int64_t Facts::MultipleOf(const Term& term) const {
  if (term.coefficient == kNoMin) return 1;
  int64_t multiple = std::abs(term.coefficient);
  for (AtomId id : term.monomial.atoms()) {
    multiple = TryMultiply(multiple, (*this)[id].multiple).value_or(multiple);
  }
  return multiple;
}

bool Facts::HasHeadroom(const Polynomial& value) const {
  if (!Summarize(value).is_data) return true;
  Bounds partial_sums{0, 0};
  for (const Term& term : value.terms())
    partial_sums = partial_sums + Union(BoundsOf(term), {0, 0});
  return !value.lost() && kRoomy.Contains(partial_sums);
}

void Facts::Narrow(AtomId id, Bounds bounds) {
  Bounds& known = atoms_[id - 1].summary.bounds;
  bounds = {std::max(bounds.min, known.min), std::min(bounds.max, known.max)};
  // Facts contradict each other only in code that never runs.
  if (bounds == known || bounds.min > bounds.max) return;
  narrowings_.emplace_back(id, known);
  known = bounds;
}

void Facts::AssumeNonNegative(const Polynomial& value) {
  Summary summary = Summarize(value);
  if (summary.reads_memory || summary.bounds.min >= 0 || value.AsConstant()) return;
  const Term& term = value.leading();
  int64_t constant = value.constant();
  bool one_term = value.terms().size() == (constant == 0 ? 1 : 2);
  if (!one_term || term.coefficient == kNoMin || constant == kNoMin) {
    inequalities_.push_back(value);
    return;
  }
  if (term.monomial.degree() > 1) {
    inequalities_.push_back(value);
    if (term.coefficient < 0 || constant >= 0) return;
    // A positive product has no factor that is zero.
    for (AtomId id : term.monomial.atoms()) {
      if ((*this)[id].summary.bounds.min == 0) AssumeNonNegative(Polynomial::Of(id) - 1);
    }
    return;
  }
  AtomId id = term.monomial.atoms()[0];
  const Atom& atom = (*this)[id];
  int64_t limit = FloorDivide(constant, std::abs(term.coefficient));
  bool is_lower = term.coefficient > 0;
  Narrow(id, is_lower ? Bounds{-limit, kNoMax} : Bounds{kNoMin, limit});
  if (atom.kind == (is_lower ? Atom::kMin : Atom::kMax)) {
    for (const Polynomial& operand : {atom.a, atom.b}) {
      AssumeNonNegative(is_lower ? operand + limit : limit - operand);
    }
  } else if (atom.kind == Atom::kQuotient && BoundsOf(atom.b).min > 0) {
    AssumeNonNegative(is_lower ? atom.a + atom.b * limit : atom.b * limit + atom.b - 1 - atom.a);
  } else if (atom.lower && atom.lower == atom.upper) {
    AssumeNonNegative(is_lower ? *atom.lower + limit : limit - *atom.lower);
  }
}

void Facts::AssumeCondition(const tir::Expr& condition, bool truth) {
  conditions_.emplace_back(condition, truth);
}

std::optional<bool> Facts::TruthOf(const tir::Expr& condition) const {
  for (const auto& [known, truth] : conditions_) {
    if (StructuralEqual(known, condition)) return truth;
  }
  return std::nullopt;
}

}  // namespace tvm::arith
