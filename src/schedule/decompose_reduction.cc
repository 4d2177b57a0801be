// decompose_reduction("C", k)
//
//   for k in range(p):                   for j_init in range(n):
//       for j in range(n):                   C[j_init] = 0
//           if k == 0: C[j] = 0          for k in range(p):
//           C[j] += A[k, j]                  for j in range(n):
//                                                C[j] += A[k, j]

#include "schedule/allocation.h"
#include "schedule/dataflow.h"
#include "schedule/dependence.h"
#include "schedule/reduction.h"
#include "tir/builder.h"

namespace tvm::schedule {

using namespace tir;
using arith::Access;

Decomposition DecomposeReduction(PrimFunc& func, const BlockRef& name, const LoopRef& loop) {
  Step step("decompose_reduction", name, loop);
  Path path = step.Find(func->body, name);
  const Block& block = *path.back().As<Block>();
  step.RequireBlockForm(func->body);
  std::vector<Access> accesses = step.Accesses(func->body);
  if (!block.init.defined()) step.Refuse("the block has no init.");
  Producer producer = RequireProducer(step, accesses, block);
  const Access& store = producer.first_write;

  std::vector<const For*> outer = LoopsOn(step.Find(func->body, loop));
  size_t depth = outer.size() - 1;
  if (depth >= store.loops.size() || store.loops[depth] != outer.back()) {
    step.Refuse("the block is not inside ", loop->name, ".");
  }
  if (size_t first = arith::ReductionDepth(store); first < depth) {
    step.Refuse(store, " would be initialized in each iteration of the reduction loop ",
                store.loops[first]->var->name, ". Give that loop, or one outside it.");
  }
  if (auto reason = WhyLoopsAreMixed(store, depth)) step.Refuse(*reason, ".");
  std::vector<Buffer> buffers{producer.output()};
  for (const Access& access : accesses) {
    if (access.block == &block && access.in_init && !access.is_write) {
      buffers.push_back(access.buffer);
    }
  }
  RequireFinalValues(step, accesses, buffers);

  Decomposition names{UnusedBlockName(func->body, name + "_init"),
                      UnusedBlockName(func->body, name + "_update")};
  Stmt body = Replace(path, Block{{}, names.update, block.iters, block.predicate, {}, block.body});
  path = step.Find(body, loop);
  body = Replace(path, MakeSequence({InitNest(step, store, depth, names.init), path.back()}));
  std::vector<Buffer> inputs(buffers.begin() + 1, buffers.end());
  RequireFinalValues(step, step.Accesses(body), inputs);
  for (const Buffer& buffer : buffers) {
    if (IsAllocated(body, buffer)) body = PlaceAllocation(body, buffer);
  }
  RequireIndependentLoops(step, body);
  func = func.WithBody(body);
  return names;
}

}  // namespace tvm::schedule
