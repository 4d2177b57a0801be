#include "tir/closure.h"

#include "tir/fields.h"
#include "tir/traverse.h"

namespace tvm::tir {

PrimFunc Closure(const Stmt& stmt) {
  const std::vector<Var> vars = FreeVars(stmt);
  std::vector<Param> params(vars.begin(), vars.end());
  ir::IdentitySet<Buffer> known;
  VisitStmts(stmt, [&](const Stmt& part) {
    part.Visit([&]<typename Node>(const Node& node) {
      if constexpr (kDeclaresBuffer<Node>) known.insert(node.buffer);
    });
  });
  const auto use = [&](const auto* access) {
    if (access && known.insert(access->buffer).second) params.emplace_back(access->buffer);
  };
  VisitStmts(stmt, [&](const Stmt& part) { use(part.As<Store>()); });
  VisitExprs(stmt, [&](const Expr& part) { use(part.As<Load>()); });
  return PrimFuncNode{std::move(params), stmt};
}

}  // namespace tvm::tir
