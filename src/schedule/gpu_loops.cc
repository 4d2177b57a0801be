#include "schedule/gpu_loops.h"

#include <algorithm>

#include "arith/inverse.h"
#include "schedule/dataflow.h"
#include "schedule/reduction.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

bool IsUsedIn(const Stmt& stmt, const Var& var) {
  std::vector<Var> used = FreeVars(stmt);
  return std::any_of(used.begin(), used.end(),
                     [&](const Var& other) { return other.same_as(var); });
}

void RequireNesting(const Step& step, const For& outer, const Stmt& stmt) {
  const For& inner = *stmt.As<For>();
  const bool is_cpu_loop = outer.kind == ForKind::kParallel || outer.kind == ForKind::kVectorized;
  if (is_cpu_loop ||
      (IsBlockLoop(inner.kind) && (IsThreadLoop(outer.kind) || outer.kind == inner.kind))) {
    step.Refuse(inner.var->name, " cannot be ", DescribeKind(inner.kind), " inside ",
                outer.var->name, ", which is ", DescribeKind(outer.kind), ".");
  }
  if (outer.kind == inner.kind && IsUsedIn(stmt, outer.var)) {
    step.Refuse(inner.var->name, " and ", outer.var->name, " are both ", DescribeKind(inner.kind),
                ", so threads share the work of ", inner.var->name, ", but that depends on ",
                outer.var->name, ".");
  }
}

/// The loop on the same axis as the one at `depth`, between that and the access, if there is one.
const For* CooperativeLoop(const Access& access, size_t depth) {
  auto found =
      std::find_if(access.loops.begin() + static_cast<ptrdiff_t>(depth) + 1, access.loops.end(),
                   [&](const For* loop) { return loop->kind == access.loops[depth]->kind; });
  return found == access.loops.end() ? nullptr : *found;
}

/// Whether each element that `write` stores has one value, in all iterations of the loop at
/// `depth`.
bool IsSameInAllThreads(const std::vector<Access>& accesses, const Access& write, size_t depth) {
  if (!write.block || !IsProducer(accesses, *write.block)) return false;
  for (const Access& read : accesses) {
    if (read.block != write.block || read.buffer.same_as(write.buffer) ||
        read.allocation_depth <= depth) {
      continue;
    }
    for (const Access& source : arith::AccessesOf(accesses, read.buffer)) {
      if (source.is_write &&
          (source.position > read.position || !IsSameInAllThreads(accesses, source, depth))) {
        return false;
      }
    }
  }
  return true;
}

/// For an access to a buffer that is allocated inside the thread loop at `depth`.
void RequireSharable(const Step& step, const std::vector<Access>& accesses, const Access& access,
                     size_t depth) {
  const For& loop = *access.loops[depth];
  const For* inner = CooperativeLoop(access, depth);
  if (access.buffer->scope != Scope::kShared) {
    auto outside = access.loops.begin() + static_cast<ptrdiff_t>(access.allocation_depth);
    if (inner && std::find(outside, access.loops.end(), inner) != access.loops.end()) {
      step.Refuse("threads share the work of ", inner->var->name, ", but each has its own ", access,
                  ". Give that buffer the scope \"shared\".");
    }
    return;
  }
  if (!access.is_write || access.IsDead()) return;
  const bool overwrites = access.block && !access.block->init.defined();
  if (overwrites && IsSameInAllThreads(accesses, access, depth)) return;
  for (const Access& other : arith::AccessesOf(accesses, access.buffer)) {
    if (inner && (!other.is_write || CooperativeLoop(other, depth))) continue;
    if (other.IsDead() || arith::PinnedLoops(access, other, 0)[depth]) continue;
    step.Refuse(Describe({access, other, {&loop}}, loop), ", of which all threads have one copy.");
  }
}

}  // namespace

bool IsThreadReduction(const Conflict& conflict, const For& loop) {
  const Block* block = conflict.write.block;
  return IsThreadLoop(loop.kind) && block && block == conflict.other.block &&
         MatchReduction(*block) && arith::Feeds(loop, *block, IterKind::kReduce) &&
         !WhyLoopsAreMixed(conflict.write, arith::ReductionDepth(conflict.write));
}

void RequireThreadsAgree(const Step& step, const Stmt& body, const std::vector<Access>& accesses) {
  VisitStmts(body, [&](const Stmt& outer) {
    if (!outer.As<For>()) return;
    VisitStmts(outer.As<For>()->body, [&](const Stmt& inner) {
      if (inner.As<For>() && IsGpuLoop(inner.As<For>()->kind)) {
        RequireNesting(step, *outer.As<For>(), inner);
      }
    });
  });
  for (const Access& access : accesses) {
    for (size_t depth = 0; depth < access.allocation_depth; ++depth) {
      if (IsThreadLoop(access.loops[depth]->kind)) RequireSharable(step, accesses, access, depth);
    }
  }
}

}  // namespace tvm::schedule
