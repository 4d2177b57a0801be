#include "lower/gpu/find_grid.h"

#include <algorithm>

#include "arith/inverse.h"
#include "arith/scoped_rewrite.h"
#include "support/error.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;
using arith::Access;

bool IsInside(const Access& access, const For& loop) {
  return std::ranges::find(access.loops, &loop) != access.loops.end();
}

/// A schedule has checked one run of a block loop. This is about what surrounds that.
void RequireIndependentBlocks(const For& loop, const Access& write,
                              const std::vector<Access>& accesses, bool is_tensor) {
  const std::string subject =
      Text("the loop ", loop.var, ", which is bound to ", ThreadName(loop.kind));
  if (!IsInside(write, loop)) {
    if (!is_tensor) return;
    throw Unsupported(write, " is written in a kernel, but outside ", subject,
                      ". Every one of those blocks would write it.");
  }
  if (write.block && arith::Feeds(loop, *write.block, IterKind::kReduce)) {
    throw Unsupported(write, " is reduced over ", subject, ". Use rfactor first.");
  }
  const size_t depth = std::ranges::find(write.loops, &loop) - write.loops.begin();
  if (write.allocation_depth > depth) return;
  size_t fixed = write.allocation_depth;
  while (fixed < depth && IsGpuLoop(write.loops[fixed]->kind)) ++fixed;
  for (const Access& other : arith::AccessesOf(accesses, write.buffer)) {
    const bool is_private = IsInside(other, loop)
                                ? fixed == depth || arith::PinnedLoops(write, other, fixed)[depth]
                                : other.is_write;
    if (is_private) continue;
    throw Unsupported("the blocks of ", subject,
                      ", would have to wait for one another: one writes ", write,
                      " and another may use ", other, ".");
  }
}

class GridFinder {
 public:
  GridFinder(const Stmt& kernel, const runtime::GpuLimits& limits)
      : kernel_(kernel), limits_(limits), grid_(kernel) {}

  Grid Find() {
    grid_.body = Rewrite(kernel_);
    CheckBlocks();
    const int64_t x = grid_.ThreadsAlong(0), y = grid_.ThreadsAlong(1), z = grid_.ThreadsAlong(2);
    if (x * y * z > limits_.threads_per_block) {
      throw Unsupported("a block has ", x, " * ", y, " * ", z,
                        " threads, but the target's limit on threads per block is ",
                        limits_.threads_per_block, ".");
    }
    return grid_;
  }

 private:
  Stmt Rewrite(const Stmt& stmt) {
    const auto* loop = stmt.As<For>();
    if (loop && IsThreadLoop(loop->kind)) AddThreads(*loop);
    if (loop && IsBlockLoop(loop->kind)) AddBlocks(*loop);
    Stmt result =
        MapChildrenInScope(analyzer_, stmt, [&](const Stmt& child) { return Rewrite(child); });
    if (!loop || !IsBlockLoop(loop->kind)) return result;
    const Expr index = loop->min + grid_.blocks[AxisOf(loop->kind)].index;
    return Substitute(result.As<For>()->body, {{loop->var, index}});
  }

  void AddThreads(const For& loop) {
    const size_t axis = AxisOf(loop.kind);
    const int64_t most = analyzer_.BoundsOf(loop.extent).max;
    if (most > limits_.threads[axis]) {
      throw Unsupported("the loop ", loop.var, " of extent ", loop.extent, " is bound to ",
                        ThreadName(loop.kind), ", but the target's limit on those threads is ",
                        limits_.threads[axis], ". Split it, and bind the inner loop.");
    }
    grid_.threads[axis].extent = std::max(most, grid_.ThreadsAlong(axis));
  }

  void AddBlocks(const For& loop) {
    for (const For* other : block_loops_) {
      if (other->kind != loop.kind) continue;
      throw Unsupported("the loops ", other->var, " and ", loop.var, " are both bound to ",
                        ThreadName(loop.kind), ", and are in one kernel",
                        kernel_.As<Allocate>()
                            ? Text(", since ", kernel_.As<Allocate>()->buffer->name,
                                   " is not global and cannot pass from one kernel to the next.")
                            : ".");
    }
    const std::vector<Var> outside = FreeVars(kernel_);
    const auto is_outside = [&](const Var& var) {
      return std::ranges::any_of(outside, [&](const Var& other) { return other.same_as(var); });
    };
    const Expr extent = analyzer_.Simplify(loop.extent);
    if (arith::ReadsMemory(loop.min + extent) ||
        !std::ranges::all_of(FreeVars(extent), is_outside)) {
      throw Unsupported("the loop ", loop.var, " is bound to ", ThreadName(loop.kind),
                        ", but its extent ", loop.extent,
                        " is not known before the kernel starts.");
    }
    block_loops_.push_back(&loop);
    grid_.blocks[AxisOf(loop.kind)].extent = extent;
  }

  void CheckBlocks() const {
    ir::IdentitySet<Buffer> allocated;
    VisitStmts(kernel_, [&](const Stmt& stmt) {
      if (const auto* allocate = stmt.As<Allocate>()) allocated.insert(allocate->buffer);
    });
    const std::vector<Access> accesses = arith::CollectAccesses(kernel_);
    for (const Access& access : accesses) {
      if (!access.is_write) continue;
      for (const For* loop : block_loops_) {
        RequireIndependentBlocks(*loop, access, accesses, !allocated.contains(access.buffer));
      }
    }
  }

  const Stmt& kernel_;
  const runtime::GpuLimits& limits_;
  Grid grid_;
  arith::Analyzer analyzer_;
  std::vector<const For*> block_loops_;
};

}  // namespace

Grid FindGrid(const Stmt& kernel, const runtime::GpuLimits& limits) {
  return GridFinder(kernel, limits).Find();
}

}  // namespace tvm::lower
