// merge(i, j)
//
//   for i in range(n):           for i_m in range(n):
//       B[i] = A[i] * 2              B[i_m] = A[i_m] * 2
//   for j in range(n):               C[i_m] = A[i_m] + 1
//       C[j] = A[j] + 1

#include <algorithm>
#include <map>

#include "arith/analyzer.h"
#include "schedule/dependence.h"
#include "tir/builder.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

/// Loops that are nested directly in one another, outermost first.
using Chain = std::vector<const For*>;

/// Each loop with those around it, by the position of the outermost in their common sequence.
/// `common` becomes the path to that.
std::map<size_t, Chain> FindChains(const Step& step, const Stmt& body,
                                   const std::vector<LoopRef>& refs, Path& common) {
  std::map<size_t, Chain> chains;
  for (const LoopRef& ref : refs) {
    Path path = step.Find(body, ref);
    Chain chain;
    Stmt outermost;
    for (; !path.empty() && path.back().As<For>(); path.pop_back()) {
      outermost = path.back();
      chain.insert(chain.begin(), outermost.As<For>());
    }
    if (common.empty()) common = path;
    if (path.empty() || !path.back().As<Sequence>() || !path.back().same_as(common.back())) {
      step.Refuse("the nest of ", ref->name, " is not beside the others.");
    }
    const std::vector<Stmt>& stmts = path.back().As<Sequence>()->stmts;
    auto place = std::ranges::find_if(stmts, [&](auto& stmt) { return stmt.same_as(outermost); });
    if (!chains.emplace(place - stmts.begin(), chain).second) {
      step.Refuse(ref->name, " is in the nest of another of the loops.");
    }
  }
  return chains;
}

/// The chain's body, in terms of the variables of `merged`.
Stmt BodyIn(const Step& step, const Chain& chain, const std::vector<For>& merged) {
  if (chain.size() != merged.size()) {
    step.Refuse(chain.back()->var->name, " is at depth ", chain.size(), ", and not ", merged.size(),
                " as the first is.");
  }
  VarMap vars;
  for (size_t depth = 0; depth < chain.size(); ++depth) {
    const For& loop = *chain[depth];
    step.RequireSerial(loop);
    if (arith::ReadsMemory(loop.min) || arith::ReadsMemory(loop.extent) ||
        !arith::CanProveEqual(Substitute(loop.min, vars), merged[depth].min) ||
        !arith::CanProveEqual(Substitute(loop.extent, vars), merged[depth].extent)) {
      step.Refuse(loop.var->name, " has ", loop.extent, " iterations from ", loop.min, ", and not ",
                  merged[depth].extent, " from ", merged[depth].min, ".");
    }
    vars[loop.var] = merged[depth].var;
  }
  return Substitute(chain.back()->body, vars);
}

void RequireMayOvertake(const Step& step, const Stmt& moved, const Stmt& other) {
  const std::vector<Access> others = step.Accesses(other);
  for (const Access& access : step.Accesses(moved)) {
    for (const Access& earlier : arith::AccessesOf(others, access.buffer)) {
      if (!access.is_write && !earlier.is_write) continue;
      step.Refuse(access, " would come before ", earlier, ".");
    }
  }
}

/// The bodies now take turns, so two of them may meet at an element only within one iteration.
void RequireSameIteration(const Step& step, const Stmt& nest, size_t depth,
                          const std::vector<Stmt>& bodies) {
  Chain loops{nest.As<For>()};
  while (loops.size() < depth) loops.push_back(loops.back()->body.As<For>());
  std::vector<size_t> body_at_position;
  for (size_t index = 0; index < bodies.size(); ++index) {
    body_at_position.insert(body_at_position.end(), step.Accesses(bodies[index]).size(), index);
  }
  for (const Conflict& conflict : FindConflicts(step.Accesses(nest), loops)) {
    if (body_at_position.at(conflict.write.position) !=
        body_at_position.at(conflict.other.position)) {
      step.Refuse(Describe(conflict, *conflict.carriers[0]), ".");
    }
  }
}

}  // namespace

LoopRef Merge(PrimFunc& func, const std::vector<LoopRef>& refs) {
  Step step("merge", refs);
  if (refs.size() < 2) step.Refuse("it takes at least two loops.");
  Path path;
  const std::map<size_t, Chain> chains = FindChains(step, func->body, refs, path);
  const auto& [first, first_chain] = *chains.begin();
  std::vector<For> merged;
  VarMap vars;
  for (const For* loop : first_chain) {
    merged.push_back({{},
                      Var(loop->var->name + "_m"),
                      Substitute(loop->min, vars),
                      Substitute(loop->extent, vars),
                      ForKind::kSerial,
                      {}});
    vars[loop->var] = merged.back().var;
  }

  std::vector<Stmt> stmts = path.back().As<Sequence>()->stmts;
  std::vector<Stmt> bodies;
  for (const auto& [position, chain] : chains) {
    bodies.push_back(BodyIn(step, chain, merged));
    for (size_t between = first; between < position; ++between) {
      if (stmts[between].defined()) RequireMayOvertake(step, stmts[position], stmts[between]);
    }
    stmts[position] = {};
  }
  Chain loops;
  for (const For& loop : merged) loops.push_back(&loop);
  stmts[first] = InLoops(loops, MakeSequence(bodies));
  RequireSameIteration(step, stmts[first], merged.size(), bodies);
  const Stmt body = Replace(path, MakeSequence(stmts));
  RequireIndependentLoops(step, body);
  func = func.WithBody(body);
  return merged.back().var;
}

}  // namespace tvm::schedule
