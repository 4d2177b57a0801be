#include "lower/gpu/place_barriers.h"

#include <algorithm>
#include <limits>

#include "lower/gpu/thread_hazards.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;
using arith::Access;
using Accesses = std::vector<const Access*>;

constexpr size_t kSameIteration = std::numeric_limits<size_t>::max();

/// A statement, which makes its own accesses and then runs its children.
struct Step {
  Stmt stmt;
  Accesses own{};
  std::vector<Step> children{};
  bool has_barrier_before = false;

  bool StartsWithBarrier() const {
    return has_barrier_before || IsInstruction(stmt, InstructionOp::kBarrier);
  }

  /// Whether its children run once each, in order.
  bool IsStraight() const {
    const auto* loop = stmt.As<For>();
    return loop ? IsInt(loop->extent, 1) : !stmt.As<If>() && !stmt.As<While>();
  }

  bool AlwaysRunsChildren() const {
    const auto* loop = stmt.As<For>();
    return loop ? AsInt(loop->extent).value_or(0) > 0 : IsStraight();
  }
};

/// Adds the accesses that may come before any barrier. Returns whether there surely is one.
bool AddFirstAccesses(const Step& step, Accesses& accesses) {
  if (step.StartsWithBarrier()) return true;
  accesses.insert(accesses.end(), step.own.begin(), step.own.end());
  for (const Step& child : step.children) {
    if (AddFirstAccesses(child, accesses) && !step.stmt.As<If>()) return step.AlwaysRunsChildren();
  }
  return false;
}

/// The same for those that may come after the last barrier.
bool AddLastAccesses(const Step& step, Accesses& accesses) {
  for (auto child = step.children.rbegin(); child != step.children.rend(); ++child) {
    if (!AddLastAccesses(*child, accesses) || step.stmt.As<If>()) continue;
    if (step.AlwaysRunsChildren()) return true;
    break;
  }
  accesses.insert(accesses.end(), step.own.begin(), step.own.end());
  return step.StartsWithBarrier();
}

/// Keeps `step` from overtaking `earlier`, with which it shares the iterations of at most `fixed`
/// loops. Returns whether all that follows is then safe from them too.
bool Separate(const Accesses& earlier, Step& step, size_t fixed) {
  if (step.StartsWithBarrier()) return true;
  Accesses later = step.IsStraight() ? step.own : Accesses();
  const bool has_barrier = !step.IsStraight() && AddFirstAccesses(step, later);
  for (const Access* a : earlier) {
    for (const Access* b : later) {
      if (IsHazard(*a, *b, std::min(fixed, arith::SharedDepth(*a, *b)))) {
        return step.has_barrier_before = true;
      }
    }
  }
  if (!step.IsStraight()) return has_barrier;
  return std::ranges::any_of(step.children,
                             [&](Step& child) { return Separate(earlier, child, fixed); });
}

/// `depth` is the number of loops around the step.
void Place(Step& step, size_t depth) {
  const bool is_loop = step.stmt.As<For>() != nullptr;
  Accesses earlier = step.own;
  for (Step& child : step.children) {
    Place(child, depth + (is_loop ? 1 : 0));
    if (step.stmt.As<If>()) earlier = step.own;
    if (Separate(earlier, child, kSameIteration)) earlier.clear();
    AddLastAccesses(child, earlier);
  }
  if (step.IsStraight() || step.stmt.As<If>()) return;
  for (Step& child : step.children) {
    if (Separate(earlier, child, depth)) break;
  }
}

Stmt Write(const Step& step) {
  auto next = step.children.begin();
  Stmt stmt = MapChildren(
      step.stmt, [&](const Stmt&) { return Write(*next++); },
      [](const Expr& child) { return child; });
  if (const auto* loop = stmt.As<While>()) {
    stmt = While{{}, loop->condition, MakeSequence({loop->body, Write(*next)})};
  }
  return step.has_barrier_before ? MakeSequence({Instruction{{}, InstructionOp::kBarrier}, stmt})
                                 : stmt;
}

using AccessesByStatement = ir::IdentityMap<Stmt, Accesses>;

Step StepOf(const Stmt& stmt, AccessesByStatement& accesses) {
  Step step{stmt, accesses[stmt]};
  ForEachChild(
      stmt, [&](const Stmt& child) { step.children.push_back(StepOf(child, accesses)); },
      [](const Expr&) {});
  // The condition is tested again at the end of each iteration.
  if (stmt.As<While>()) step.children.push_back({Sequence{}, step.own});
  return step;
}

/// Those of the buffers that threads share and write.
std::vector<Access> AccessesToOrder(const Stmt& nest) {
  std::vector<Access> accesses = arith::CollectAccesses(nest);
  ir::IdentitySet<Buffer> written;
  ir::IdentitySet<Buffer> ordered_already;
  for (Access& access : accesses) {
    if (const auto* instruction = access.statement.As<Instruction>()) {
      // Only this one stores to memory that is not local, and it does so at its first place.
      const bool copies = instruction->op == InstructionOp::kCopyAsync;
      if (copies) ordered_already.insert(PlaceOf(instruction->args[0])->buffer);
      access.is_write = false;
    }
    if (access.is_write && access.buffer->scope != Scope::kLocal) written.insert(access.buffer);
  }
  std::erase_if(accesses, [&](const Access& access) {
    return !written.contains(access.buffer) || ordered_already.contains(access.buffer) ||
           access.IsDead();
  });
  return accesses;
}

}  // namespace

PrimFunc PlaceBarriers(const PrimFunc& kernel) {
  Grid grid = Grid::Of(kernel->body);
  if (grid.ThreadAxes().none()) return kernel;
  // A statement that occurs in two places must be two objects.
  grid.body = RenewBindings(grid.body);
  const Stmt nest = grid.Nest();
  const std::vector<Access> accesses = AccessesToOrder(nest);
  AccessesByStatement by_statement;
  for (const Access& access : accesses) by_statement[access.statement].push_back(&access);
  Step root = StepOf(grid.body, by_statement);
  Place(root, Grid::kDepth);
  grid.body = Write(root);
  return kernel.WithBody(grid.Nest());
}

}  // namespace tvm::lower
