// reorder(k, i)
//
//   for i in range(m):               for k in range(p):
//       for j in range(n):               for j in range(n):
//           for k in range(p):               for i in range(m):
//               C[i, j] += ...                   C[i, j] += ...

#include <algorithm>

#include "schedule/dependence.h"
#include "schedule/reduction.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;

/// The loops from the end of `path` down to the last of `refs`.
std::vector<const For*> ChainOf(const Step& step, const Path& path,
                                const std::vector<LoopRef>& refs) {
  std::vector<const For*> chain{path.back().As<For>()};
  for (size_t found = 1; found < refs.size(); found += Has(refs, chain.back()->var)) {
    const For* next = chain.back()->body.As<For>();
    if (!next) {
      step.Refuse("the loops are not one nest: ", chain.back()->var->name,
                  " holds something other than the next loop.");
    }
    chain.push_back(next);
  }
  return chain;
}

void RequireBoundsInScope(const Step& step, const std::vector<const For*>& order) {
  for (auto loop = order.begin(); loop != order.end(); ++loop) {
    step.RequireStableBounds(**loop);
    for (auto inner = loop + 1; inner != order.end(); ++inner) {
      if (Uses((*loop)->min, (*inner)->var) || Uses((*loop)->extent, (*inner)->var)) {
        step.Refuse("the bounds of ", (*loop)->var->name, " depend on ", (*inner)->var->name, ".");
      }
    }
  }
}

/// Conflicting accesses keep their order if the loops that carry them do. A reduction need not.
void RequireSameResults(const Step& step, const Path& path, const std::vector<const For*>& chain,
                        const std::vector<const For*>& order) {
  for (const Conflict& conflict : FindConflicts(step.Accesses(path.front()), chain)) {
    auto overtaker = std::is_sorted_until(conflict.carriers.begin(), conflict.carriers.end(),
                                          [&](const For* a, const For* b) {
                                            return std::find(order.begin(), order.end(), a) <
                                                   std::find(order.begin(), order.end(), b);
                                          });
    if (overtaker == conflict.carriers.end()) continue;
    const Block* block = conflict.write.block;
    if (!block || block != conflict.other.block || !MatchReduction(*block)) {
      step.Refuse(Describe(conflict, **overtaker), ", so it must stay inside ",
                  overtaker[-1]->var->name, ".");
    }
    if (!block->init.defined()) continue;
    if (auto reason = WhyLoopsAreMixed(conflict.write, LoopsOn(path).size() - 1)) {
      step.Refuse(*reason, ", so its init might no longer run first.");
    }
  }
}

}  // namespace

void Reorder(PrimFunc& func, const std::vector<LoopRef>& refs) {
  Step step("reorder", refs);
  Path path;
  std::vector<const For*> named;
  for (const LoopRef& ref : refs) {
    Path next = step.Find(func->body, ref);
    const For* loop = next.back().As<For>();
    if (std::count(named.begin(), named.end(), loop)) step.Refuse(ref->name, " is given twice.");
    named.push_back(loop);
    if (path.empty() || next.size() < path.size()) path = next;
  }
  if (refs.size() < 2) return;

  std::vector<const For*> chain = ChainOf(step, path, refs);
  std::vector<const For*> order = chain;
  auto next = named.begin();
  for (const For*& loop : order) {
    if (Has(refs, loop->var)) loop = *next++;
  }
  if (order == chain) return;
  RequireBoundsInScope(step, order);
  RequireSameResults(step, path, chain, order);

  Stmt body = Replace(path, InLoops(order, chain.back()->body));
  RequireIndependentLoops(step, body);
  func = func.WithBody(body);
}

}  // namespace tvm::schedule
