#include "schedule/dependence.h"

#include <algorithm>

#include "arith/inverse.h"
#include "schedule/gpu_loops.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

bool DifferInAConstant(const Access& a, const Access& b) {
  if (a.is_opaque || b.is_opaque) return false;
  for (size_t axis = 0; axis < a.indices.size(); ++axis) {
    auto first = AsInt(a.indices[axis]);
    auto second = AsInt(b.indices[axis]);
    if (first && second && first != second) return true;
  }
  return false;
}

/// Where `loop` is among those around the access, if it is.
std::optional<size_t> DepthOf(const For* loop, const Access& access) {
  auto found = std::find(access.loops.begin(), access.loops.end(), loop);
  return found == access.loops.end() ? std::nullopt
                                     : std::optional<size_t>(found - access.loops.begin());
}

}  // namespace

std::vector<Conflict> FindConflicts(const std::vector<Access>& accesses,
                                    const std::vector<const For*>& loops) {
  std::vector<Conflict> conflicts;
  for (const Access& write : accesses) {
    if (!write.is_write || write.IsDead() || !DepthOf(loops.back(), write)) continue;
    size_t fixed = *DepthOf(loops.front(), write);
    // A buffer that is allocated inside the loops is a new one in each iteration.
    if (write.allocation_depth >= fixed + loops.size()) continue;
    for (const Access& other : accesses) {
      if (!other.buffer.same_as(write.buffer) || !DepthOf(loops.back(), other) || other.IsDead() ||
          (other.is_write && other.position < write.position) || DifferInAConstant(write, other)) {
        continue;
      }
      std::vector<bool> pinned = arith::PinnedLoops(write, other, fixed);
      Conflict conflict{write, other, {}};
      for (size_t index = 0; index < loops.size(); ++index) {
        if (!pinned[fixed + index]) conflict.carriers.push_back(loops[index]);
      }
      if (!conflict.carriers.empty()) conflicts.push_back(std::move(conflict));
    }
  }
  return conflicts;
}

std::string Describe(const Conflict& conflict, const For& carrier) {
  const auto& [write, other, carriers] = conflict;
  const std::string& loop = carrier.var->name;
  if (write.block == other.block && StructuralEqual(write.indices, other.indices)) {
    bool moves = std::any_of(write.indices.begin(), write.indices.end(),
                             [&](const Expr& index) { return Uses(index, carrier.var); });
    return moves ? Text("two iterations of ", loop, " may write the same ", write)
                 : Text("iterations of ", loop, " all write ", write);
  }
  return Text("one iteration of ", loop, " writes ", write, ", which another may ",
              other.is_write ? "write" : "read", " as ", other);
}

void RequireIndependentLoops(const Step& step, const Stmt& body) {
  std::vector<const For*> loops;
  VisitStmts(body, [&](const Stmt& stmt) {
    const auto* loop = stmt.As<For>();
    if (loop && loop->kind != ForKind::kSerial && loop->kind != ForKind::kUnrolled) {
      loops.push_back(loop);
    }
  });
  if (loops.empty()) return;
  std::vector<Access> accesses = step.Accesses(body);
  for (const For* loop : loops) {
    for (const Conflict& conflict : FindConflicts(accesses, {loop})) {
      if (IsThreadReduction(conflict, *loop)) continue;
      const Block* block = conflict.write.block;
      if (block && arith::Feeds(*loop, *block, IterKind::kReduce)) {
        step.Refuse(Describe(conflict, *loop), ". Use rfactor(", loop->var->name, ") first.");
      }
      step.Refuse(Describe(conflict, *loop), ", so it cannot be ", DescribeKind(loop->kind), ".");
    }
  }
  RequireThreadsAgree(step, body, accesses);
}

}  // namespace tvm::schedule
