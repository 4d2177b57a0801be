#include "lower/remove_blocks.h"

#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {

using namespace tir;

Stmt RemoveBlock(const Block& block) {
  VarMap values;
  Expr is_first = BoolConst(true);
  for (const IterVar& iter : block.iters) {
    values[iter.var] = iter.value;
    if (iter.kind == IterKind::kReduce) is_first = is_first && Equal(iter.value, 0);
  }
  Builder code;
  code.If(block.predicate.defined() ? block.predicate : BoolConst(true), [&] {
    if (block.init.defined()) {
      code.If(is_first, [&] { code.Append(Substitute(block.init, values)); });
    }
    code.Append(Substitute(block.body, values));
  });
  return code.Finish();
}

PrimFunc RemoveBlocks(const PrimFunc& func) {
  return func.WithBody(RewriteStmts(func->body, [](const Stmt& stmt) {
    const auto* block = stmt.As<Block>();
    return block ? RemoveBlock(*block) : stmt;
  }));
}

}  // namespace tvm::lower
