// The half of Simplifier that reads and writes polynomials.

#include <algorithm>
#include <numeric>
#include <utility>

#include "arith/division.h"
#include "arith/prove.h"
#include "arith/simplifier.h"
#include "arith/summarize.h"
#include "tir/op.h"

namespace tvm::arith {

using namespace tir;

Polynomial Simplifier::Opaque(const Expr& index) {
  return facts_.Intern({.kind = Atom::kOpaque, .summary = Summarize(facts_, index), .expr = index});
}

Polynomial Simplifier::ReadValue(const Expr& index) {
  Polynomial value = Rejoin(facts_, Read(index));
  if (value.AsAtom() || facts_.HasHeadroom(value)) return value;
  Summary summary = facts_.Summarize(value);
  if (!summary.bounds.IsFinite()) summary.bounds = {};
  return facts_.Intern({.kind = Atom::kOpaque, .summary = summary, .expr = Write(value)});
}

Polynomial Simplifier::Read(const Expr& index) {
  if (const auto* node = index.As<IntImm>()) return node->value;
  if (const auto* node = index.As<Binary>()) return ReadBinary(*node);
  if (!index.As<Variable>()) return ReadOther(index);
  AtomId id = facts_.AtomOf(Var::From(index));
  Bounds bounds = facts_[id].summary.bounds;
  return bounds.min == bounds.max ? Polynomial(bounds.min) : Polynomial::Of(id);
}

Polynomial Simplifier::ReadBinary(const Binary& node) {
  BinaryOp op = node.op;
  bool in_ring = op == BinaryOp::kAdd || op == BinaryOp::kSub || op == BinaryOp::kMul;
  Polynomial a = in_ring ? Read(node.a) : ReadValue(node.a);
  Polynomial b = in_ring ? Read(node.b) : ReadValue(node.b);
  switch (op) {
    case BinaryOp::kAdd:
    case BinaryOp::kSub:
    case BinaryOp::kMul: {
      Polynomial result = op == BinaryOp::kAdd ? a + b : op == BinaryOp::kSub ? a - b : a * b;
      if (!result.lost()) return result;
      Summary summary{{}, true, facts_.Summarize(a).reads_memory};
      summary.reads_memory |= facts_.Summarize(b).reads_memory;
      Expr expr = MakeBinary(op, Write(a), Write(b));
      if (auto constant = AsInt(expr)) return *constant;
      return facts_.Intern({.kind = Atom::kOpaque, .summary = summary, .expr = expr});
    }
    case BinaryOp::kDiv:
    case BinaryOp::kMod:
      if (!AtMost(0, a) || !AtMost(0, b)) break;
      [[fallthrough]];
    case BinaryOp::kFloorDiv:
    case BinaryOp::kFloorMod: {
      if (a.AsConstant() && b.AsConstant()) break;
      Division division = FloorDivide(facts_, a, b);
      bool is_quotient = op == BinaryOp::kDiv || op == BinaryOp::kFloorDiv;
      return is_quotient ? division.quotient : division.remainder;
    }
    case BinaryOp::kMin:
      return ReadExtremum(Atom::kMin, a, b);
    case BinaryOp::kMax:
      return ReadExtremum(Atom::kMax, a, b);
    default:
      break;
  }
  return Opaque(MakeBinary(op, Write(a), Write(b)));
}

Polynomial Simplifier::ReadExtremum(Atom::Kind kind, Polynomial a, Polynomial b) {
  if (AtMost(a, b)) return kind == Atom::kMin ? a : b;
  if (AtMost(b, a)) return kind == Atom::kMin ? b : a;
  if (a.AsConstant() || (!b.AsConstant() && b.terms() < a.terms())) std::swap(a, b);
  Summary x = facts_.Summarize(a);
  Summary y = facts_.Summarize(b);
  Summary summary{kind == Atom::kMin ? Min(x.bounds, y.bounds) : Max(x.bounds, y.bounds),
                  x.is_data || y.is_data, x.reads_memory || y.reads_memory};
  return facts_.Intern({.kind = kind, .summary = summary, .a = a, .b = b});
}

Polynomial Simplifier::ReadOther(const Expr& index) {
  Memo memo;
  Expr simple = SimplifyStructure(index, memo);
  // A choice that was decided, say, leaves arithmetic behind.
  bool is_arithmetic = simple.As<IntImm>() || simple.As<Variable>() || simple.As<Binary>();
  return is_arithmetic ? Read(simple) : Opaque(simple);
}

bool Simplifier::AtMost(const Polynomial& a, const Polynomial& b, int64_t gap) const {
  // Comparing bounds also works next to the limits of int64, where the difference is lost.
  int64_t greatest = facts_.BoundsOf(a).max;
  int64_t least = facts_.BoundsOf(b).min;
  if (gap == 0 ? greatest <= least : greatest < least) return true;
  return ProveNonNegative(facts_, b - a - gap);
}

Expr Simplifier::WriteAtom(AtomId id) const {
  const Atom& atom = facts_[id];
  switch (atom.kind) {
    case Atom::kQuotient:
      return Write(atom.a) / Write(atom.b);
    case Atom::kRemainder:
      return Write(atom.a) % Write(atom.b);
    case Atom::kMin:
      return Min(Write(atom.a), Write(atom.b));
    case Atom::kMax:
      return Max(Write(atom.a), Write(atom.b));
    default:
      return atom.expr;
  }
}

// Outer loops' variables come first and the constant last, which is the order in which a back end
// can hoist partial sums and fold offsets into addresses.
Expr Simplifier::Write(const Polynomial& value) const {
  Expr sum;
  int64_t constant = value.constant();
  auto is_subtracted = [](int64_t coefficient) { return coefficient < 0 && coefficient != kNoMin; };
  std::vector<Term> terms = value.terms();
  if (constant <= 0) {
    auto added = std::find_if(terms.begin(), terms.end(),
                              [](const Term& term) { return term.coefficient > 0; });
    if (added != terms.end()) std::rotate(terms.begin(), added, added + 1);
  }
  for (const Term& term : terms) {
    auto atoms = term.monomial.atoms();
    if (atoms.empty()) continue;
    Expr product = WriteAtom(atoms.back());
    for (size_t i = atoms.size() - 1; i-- > 0;) product = product * WriteAtom(atoms[i]);
    if (is_subtracted(term.coefficient)) {
      if (!sum.defined()) sum = std::exchange(constant, 0);
      sum = sum - product * -term.coefficient;
    } else {
      product = product * term.coefficient;
      sum = sum.defined() ? sum + product : product;
    }
  }
  if (!sum.defined()) return constant;
  return is_subtracted(constant) ? sum - -constant : sum + constant;
}

void Simplifier::BindRange(const Var& var, const Expr& min, const Expr& extent) {
  Polynomial first = ReadValue(CastTo(kIndexType, min));
  Polynomial count = ReadValue(CastTo(kIndexType, extent));
  facts_.AssumeNonNegative(count - 1);
  Polynomial last = first + count - 1;
  Summary lower = facts_.Summarize(first);
  Summary upper = facts_.Summarize(last);
  Atom atom{
      .kind = Atom::kVariable, .summary = {{lower.bounds.min, upper.bounds.max}}, .expr = var};
  if (!lower.reads_memory && !first.AsConstant()) atom.lower = first;
  if (!upper.reads_memory && !last.AsConstant()) atom.upper = last;
  facts_.Declare(std::move(atom));
}

void Simplifier::BindValue(const Var& var, const Expr& value) {
  Atom atom{.kind = Atom::kVariable, .summary = {}, .expr = var};
  if (value.dtype() == kIndexType) {
    Polynomial known = ReadValue(value);
    atom.summary = facts_.Summarize(known);
    if (!atom.summary.reads_memory) atom.lower = atom.upper = known;
    int64_t multiple = 0;
    for (const Term& term : known.terms()) multiple = std::gcd(multiple, facts_.MultipleOf(term));
    atom.multiple = std::max<int64_t>(multiple, 1);
  } else {
    atom.summary = Summarize(facts_, value);
  }
  atom.summary.reads_memory = false;
  facts_.Declare(std::move(atom));
}

}  // namespace tvm::arith
