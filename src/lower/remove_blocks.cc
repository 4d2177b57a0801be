#include "lower/remove_blocks.h"

#include "lower/compact_buffers.h"
#include "schedule/nest.h"
#include "tir/traverse.h"

namespace tvm::lower {

using namespace tir;

PrimFunc RemoveOuterBlocks(const PrimFunc& func) {
  return func.WithBody(RewriteStmts(func->body, [](const Stmt& stmt) {
    const auto* block = stmt.As<Block>();
    return block && HasBlocks(block->body) ? schedule::RemoveBlock(*block) : stmt;
  }));
}

PrimFunc RemoveBlocks(const PrimFunc& func) {
  return func.WithBody(RewriteStmts(func->body, [](const Stmt& stmt) {
    const auto* block = stmt.As<Block>();
    return block ? schedule::RemoveBlock(*block) : stmt;
  }));
}

}  // namespace tvm::lower
