#include "schedule/step.h"

namespace tvm::schedule {

tir::Stmt GetBlock(const tir::PrimFunc& func, const BlockRef& block) {
  return Step("get_block", block).Find(func->body, block).back();
}

tir::Stmt GetLoop(const tir::PrimFunc& func, const LoopRef& loop) {
  return Step("get", {loop}).Find(func->body, loop).back();
}

std::vector<LoopRef> GetLoops(const tir::PrimFunc& func, const BlockRef& block) {
  std::vector<LoopRef> loops;
  for (const tir::For* loop : LoopsOn(Step("get_loops", block).Find(func->body, block))) {
    loops.push_back(loop->var);
  }
  return loops;
}

}  // namespace tvm::schedule
