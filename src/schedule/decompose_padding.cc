// decompose_padding("P", i)
//
//   for i in range(10):                          for i in range(10):
//       P[i] = A[i - 1] if 1 <= i < 9 else 0         P[i] = 0
//                                                for i in range(10):
//                                                    P[i] = A[i - 1] where 1 <= i < 9

#include "schedule/dataflow.h"
#include "schedule/dependence.h"
#include "tir/builder.h"
#include "tir/traverse.h"

namespace tvm::schedule {

using namespace tir;

BlockRef DecomposePadding(PrimFunc& func, const BlockRef& name, const LoopRef& ref) {
  Step step("decompose_padding", name, ref);
  step.RequireBlockForm(func->body);
  const Block& block = *step.Find(func->body, name).back().As<Block>();
  const Path path = step.Find(func->body, ref);
  std::vector<const For*> loops;
  for (Stmt inner = path.back(); inner.As<For>(); inner = loops.back()->body) {
    step.RequireStableBounds(*loops.emplace_back(inner.As<For>()));
  }
  if (loops.back()->body.As<Block>() != &block) {
    step.Refuse(ref->name, " must hold the block and nothing else.");
  }
  const Store& store = *RequireProducer(step, step.Accesses(func->body), block).store;
  const auto* choice = store.value.As<Call>();
  if (!choice || choice->op != Intrinsic::kIfThenElse || arith::ReadsMemory(choice->args[0]) ||
      arith::ReadsMemory(choice->args[2]) || arith::ReadsMemory(block.predicate)) {
    step.Refuse(store.value, " is not if_then_else(a test of the axes, a value, a constant).");
  }

  Block fill = block;
  fill.name = UnusedBlockName(func->body, name + "_pad_const");
  fill.body = Store{{}, store.buffer, store.indices, choice->args[2]};
  VarMap values;
  for (const IterVar& axis : block.iters) values[axis.var] = axis.value;
  Block interior = block;
  interior.predicate = arith::Conjunction({block.predicate, Substitute(choice->args[0], values)});
  interior.body = Store{{}, store.buffer, store.indices, choice->args[1]};
  const Stmt body =
      Replace(path, MakeSequence({RenewBindings(InLoops(loops, fill)), InLoops(loops, interior)}));
  RequireIndependentLoops(step, body);
  func = func.WithBody(body);
  return fill.name;
}

}  // namespace tvm::schedule
