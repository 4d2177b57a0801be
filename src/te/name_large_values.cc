#include "te/name_large_values.h"

#include <algorithm>
#include <functional>

#include "support/interrupt.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::te {
namespace {

using tir::Expr;

/// Up to this many nodes, an expression stays as it was written, for schedules to analyze.
constexpr double kLargestTree = 20'000;
constexpr double kLargestPart = 64;

double TreeSize(const Expr& root) {
  ir::IdentityMap<Expr, double> sizes;
  tir::VisitExprs(root, [&](const Expr& expr) {
    double size = 1;
    tir::ForEachChild(expr, [&](const Expr& child) { size += sizes.at(child); });
    sizes[expr] = size;
  });
  return sizes.at(root);
}

const tir::Call* AsChoice(const Expr& expr) {
  const auto* call = expr.As<tir::Call>();
  return call != nullptr && call->op == tir::Intrinsic::kIfThenElse ? call : nullptr;
}

/// The parts of `root` that are computed whichever branches are taken, outside any `Let`.
ir::IdentitySet<Expr> AlwaysComputed(const Expr& root) {
  using Parts = std::vector<bool>;  // By position in `order`.
  auto combined = [](Parts a, const Parts& b, auto op) {
    a.resize(std::max(a.size(), b.size()));
    for (size_t i = 0; i < a.size(); ++i) a[i] = op(a[i], i < b.size() && b[i]);
    return a;
  };
  std::vector<Expr> order;
  ir::IdentityMap<Expr, Parts> parts;
  tir::VisitExprs(root, [&](const Expr& expr) {
    CheckInterrupt();
    if (parts.contains(expr)) return;
    Parts own(order.size());
    own.push_back(true);
    auto add = [&](const Parts& more) { own = combined(own, more, std::logical_or()); };
    if (const tir::Call* choice = AsChoice(expr)) {
      add(parts.at(choice->args[0]));
      add(combined(parts.at(choice->args[1]), parts.at(choice->args[2]), std::logical_and()));
    } else if (expr.As<tir::Let>() == nullptr) {
      tir::ForEachChild(expr, [&](const Expr& child) { add(parts.at(child)); });
    }
    order.push_back(expr);
    parts[expr] = std::move(own);
  });
  ir::IdentitySet<Expr> always;
  for (size_t i = 0; i < order.size(); ++i) {
    if (parts.at(root)[i]) always.insert(order[i]);
  }
  return always;
}

}  // namespace

Expr NameLargeValues(const Expr& expr) {
  if (TreeSize(expr) <= kLargestTree) return expr;
  const ir::IdentitySet<Expr> always = AlwaysComputed(expr);
  std::vector<std::pair<tir::Var, Expr>> names;
  ir::IdentityMap<Expr, Expr> rewritten;
  tir::VisitExprs(expr, [&](const Expr& part) {
    Expr value = tir::MapChildren(part, [&](const Expr& child) { return rewritten.at(child); });
    if (always.contains(part)) {
      if (AsChoice(value) != nullptr) value = tir::MapChildren(value, NameLargeValues);
      if (value.As<tir::Load>() == nullptr && TreeSize(value) > kLargestPart)
        value = names.emplace_back(tir::Var("value", value.dtype()), value).first;
    }
    rewritten[part] = value;
  });
  Expr result = rewritten.at(expr);
  for (auto name = names.rbegin(); name != names.rend(); ++name)
    result = tir::MakeLet(name->first, name->second, result);
  return result;
}

}  // namespace tvm::te
