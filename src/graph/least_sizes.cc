#include "graph/least_sizes.h"

#include <algorithm>

#include "arith/analyzer.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::graph {
namespace {

using tir::BinaryOp;
using tir::Expr;

/// Values are tried in turn, since a condition need not be monotonic. One window seldom asks for
/// more than this beyond what those before it did.
constexpr int64_t kMostValuesTried = 1024;

}  // namespace

int64_t LeastSizes::LeastOf(const tir::Var& symbol) const {
  const auto entry = least_.find(symbol);
  return entry == least_.end() ? symbol->min : entry->second;
}

void LeastSizes::Learn(const Expr& condition) {
  const std::vector<tir::Var> symbols = tir::FreeVars(condition);
  if (symbols.size() != 1 || symbols[0].dtype() != tir::kIndexType || symbols[0]->min < 0) return;
  const tir::Var& symbol = symbols[0];
  int64_t least = LeastOf(symbol);
  const int64_t last = least + std::min(kMostValuesTried, symbol->max - least);
  while (least < last && tir::IsInt(tir::Substitute(condition, {{symbol, least}}), 0)) ++least;
  if (least > symbol->min) least_[symbol] = least;
}

bool LeastSizes::CanProve(const Expr& condition) const {
  arith::Analyzer analyzer;
  for (const tir::Var& symbol : tir::FreeVars(condition)) {
    const int64_t least = LeastOf(symbol);
    if (least > symbol->min) analyzer.Bind(symbol, least, symbol->max - least + 1);
  }
  return analyzer.CanProve(condition);
}

Expr LeastSizes::Decide(const Expr& expr) const {
  return arith::Simplify(tir::RewriteExprs(expr, [&](const Expr& part) -> Expr {
    const auto* node = part.As<tir::Binary>();
    if (node == nullptr || node->a.dtype() != tir::kIndexType) return part;
    if (tir::IsComparison(node->op)) {
      if (CanProve(part)) return tir::BoolConst(true);
      return CanProve(!part) ? tir::BoolConst(false) : part;
    }
    const bool truncates = node->op == BinaryOp::kDiv || node->op == BinaryOp::kMod;
    if (!truncates || !CanProve(node->a >= 0 && node->b > 0)) return part;
    return node->op == BinaryOp::kDiv ? node->a / node->b : node->a % node->b;
  }));
}

}  // namespace tvm::graph
