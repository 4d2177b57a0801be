#include "ops/broadcast.h"

#include <algorithm>

#include "arith/analyzer.h"
#include "tir/equality.h"
#include "tir/traverse.h"

namespace tvm::ops {
namespace {

bool Implies(const Expr& premise, const Expr& conclusion) {
  arith::Analyzer analyzer;
  bool proved = false;
  analyzer.Assuming(premise, [&] { proved = analyzer.CanProve(conclusion); });
  return proved;
}

int SizeOf(const Expr& expr) {
  int size = 0;
  tir::VisitExprs(expr, [&](const Expr&) { ++size; });
  return size;
}

/// Whether `a` is 1 only where `b` is too, so that their broadcast is always `a`.
bool Dominates(const Expr& a, const Expr& b) {
  if (tir::StructuralEqual(a, b)) return true;
  if (const tir::Var symbol = tir::Var::From(a); symbol.defined()) {
    if (arith::CanProveEqual(tir::Substitute(b, {{symbol, 1}}), 1)) return true;
  }
  // An earlier undecided broadcast, which must not grow each time that it meets an operand again.
  if (const auto* select = a.As<tir::Select>()) {
    const Expr is_one = arith::Simplify(tir::Equal(select->false_value, 1));
    if (tir::StructuralEqual(select->condition, is_one))
      return Dominates(select->false_value, b) || Dominates(select->true_value, b);
  }
  return arith::CanProve(tir::NotEqual(a, 1)) || Implies(tir::Equal(a, 1), tir::Equal(b, 1));
}

Expr CommonExtent(Expr a, Expr b) {
  if (tir::IsInt(a, 1)) return b;
  if (tir::IsInt(b, 1) || tir::AsInt(a)) return a;
  if (tir::AsInt(b)) return b;
  if (SizeOf(b) < SizeOf(a)) std::swap(a, b);
  if (Dominates(a, b)) return a;
  if (Dominates(b, a)) return b;
  return arith::Simplify(tir::MakeSelect(tir::Equal(a, 1), b, a));
}

Expr Fits(const Shape& from, const Shape& to) {
  Expr fits = tir::BoolConst(from.size() <= to.size());
  for (size_t back = 1; back <= std::min(from.size(), to.size()); ++back) {
    const Expr& extent = from[from.size() - back];
    const Expr& target = to[to.size() - back];
    if (!tir::IsInt(extent, 1) && !tir::StructuralEqual(extent, target))
      fits = fits && (tir::Equal(extent, target) || tir::Equal(extent, 1));
  }
  return fits;
}

}  // namespace

Shape CommonShape(const Shape& a, const Shape& b) {
  Shape shape = a.size() < b.size() ? b : a;
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back)
    shape[shape.size() - back] = CommonExtent(a[a.size() - back], b[b.size() - back]);
  return shape;
}

Shape BroadcastShapes(Operands& operands, const Shape& a, const Shape& b) {
  Shape shape = CommonShape(a, b);
  RequireOfShapes(operands, Fits(a, shape) && Fits(b, shape),
                  "the shapes [] and [] do not broadcast together", {a, b});
  return shape;
}

void RequireBroadcastable(Operands& operands, const Shape& from, const Shape& to) {
  RequireOfShapes(operands, Fits(from, to), "the shape [] does not broadcast to []", {from, to});
}

Indices BroadcastIndices(const Shape& from, const Shape& to, const Indices& indices) {
  Indices result;
  size_t axis = to.size() - from.size();
  for (const Expr& extent : from) {
    const Expr& target = to[axis];
    const Expr& index = indices[axis++];
    if (tir::IsInt(extent, 1)) {
      result.push_back(0);
    } else if (tir::AsInt(extent) || tir::StructuralEqual(extent, target) ||
               Implies(target >= 2, extent >= 2)) {
      result.push_back(index);
    } else {
      result.push_back(index * tir::CastTo(tir::kIndexType, tir::NotEqual(extent, 1)));
    }
  }
  return result;
}

}  // namespace tvm::ops
