// decompose_reduction("C", k)
//
//   for k in range(p):                   for j_init in range(n):
//       for j in range(n):                   C[j_init] = 0
//           if k == 0: C[j] = 0          for k in range(p):
//           C[j] += A[k, j]                  for j in range(n):
//                                                C[j] += A[k, j]

#include <algorithm>
#include <utility>

#include "arith/interval.h"
#include "schedule/allocation.h"
#include "schedule/dataflow.h"
#include "schedule/dependence.h"
#include "schedule/reduction.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

/// The init, in copies of those loops at `depth` and beyond that pick the element.
Stmt InitNest(const Step& step, const Access& store, size_t depth, const BlockRef& name) {
  const Block& block = *store.block;
  Block init{{}, name, {}, {}, {}, block.init};
  bool has_elements = true;
  std::vector<Expr> has_terms;
  for (const IterVar& iter : block.iters) {
    if (iter.kind == IterKind::kSpatial) {
      init.iters.push_back(iter);
      has_elements &= !IsInt(iter.extent, 0);
    } else if (!AsInt(iter.extent)) {
      has_terms.push_back(iter.extent > 0);
    }
  }

  arith::AccessAnalyzer analyzer(store);
  std::vector<For> loops;
  VarMap values;
  for (size_t index = depth; index < store.loops.size(); ++index) {
    For loop = *store.loops[index];
    if (!analyzer.IsInvariant(loop.min + loop.extent, depth)) {
      step.Refuse("the bounds of ", loop.var->name, " are not fixed.");
    }
    if (!arith::Feeds(loop, block, IterKind::kReduce) || !has_elements) {
      Var copy(loop.var->name + "_init");
      values[std::exchange(loop.var, copy)] = copy;
      loops.push_back(loop);
    } else {
      values[loop.var] = loop.min;
    }
  }

  // A guard on the reduction's own extent would keep an empty reduction from its init.
  std::vector<Expr> guards = arith::Conjuncts(Substitute(block.predicate, values));
  Access nowhere;
  arith::AccessAnalyzer outside(nowhere);
  outside.AssumingAll(has_terms, [&] {
    std::erase_if(guards, [&](const Expr& guard) { return outside.CanProve(guard); });
  });
  init.predicate = arith::Conjunction(guards);

  Stmt nest = RenewBindings(Substitute(Stmt(init), values));
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    nest = For{{}, loop->var, loop->min, loop->extent, loop->kind, nest};
  }
  return nest;
}

}  // namespace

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
