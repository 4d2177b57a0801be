#include "lower/gpu/assign_storage.h"

#include <algorithm>

#include "lower/compact_buffers.h"
#include "lower/gpu/divergence.h"
#include "lower/gpu/map_threads.h"
#include "lower/gpu/thread_hazards.h"
#include "schedule/nest.h"
#include "schedule/shrink.h"
#include "support/error.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;
using arith::Access;
using BufferSet = ir::IdentitySet<Buffer>;

/// The axes of the thread loops that are between the access and its buffer's allocation.
Axes AxesInsideAllocation(const Access& access) {
  Axes axes;
  for (size_t axis = 0; axis < 3; ++axis) {
    const size_t depth = ThreadLoopDepth(access, axis);
    axes[axis] = depth != 0 && depth >= access.allocation_depth;
  }
  return axes;
}

/// The allocated buffers that are touched in a thread loop inside their allocation.
BufferSet DividedBuffers(const Grid& grid) {
  BufferSet divided;
  const Stmt nest = grid.Nest();
  for (const Access& access : arith::CollectAccesses(nest)) {
    if (access.allocation_depth > 0 && AxesInsideAllocation(access).any()) {
      divided.insert(access.buffer);
    }
  }
  return divided;
}

/// Moves the accesses of `from` to one part of `to`, which has one more dimension.
Stmt Redirect(const Stmt& stmt, const Buffer& from, const Buffer& to, const Expr& part) {
  return schedule::Relocate(stmt, from, to, [&](std::vector<Expr> indices) {
    if (indices.size() != from->shape.size()) indices = Unflatten(indices[0], from->shape);
    indices.insert(indices.begin(), part);
    return indices;
  });
}

/// Gives a scope to each buffer of a body whose thread loops are as written. It tells them by their
/// rank among the allocations, since shrinking makes new ones.
class Rescoper {
 public:
  Rescoper(const Grid& grid, const BufferSet& to_share) : grid_(grid) {
    VisitAllocations(grid.body, [&](const Buffer& buffer) {
      shares_.push_back(to_share.contains(buffer) && buffer->scope != Scope::kShared);
    });
  }

  Stmt Rewrite(const Stmt& stmt, std::array<const For*, 3> around) {
    const auto* loop = stmt.As<For>();
    if (loop && IsThreadLoop(loop->kind)) around[AxisOf(loop->kind)] = loop;
    Stmt result = MapChildren(
        stmt, [&](const Stmt& child) { return Rewrite(child, around); },
        [](const Expr& child) { return child; });
    const auto* allocate = result.As<Allocate>();
    if (!allocate || !stmt.As<Allocate>()) return result;
    if (shares_[next_++]) return Share(*allocate, around);
    const Buffer& buffer = allocate->buffer;
    if (buffer->scope != Scope::kGlobal) return result;
    const Buffer local(buffer->name, buffer->dtype, buffer->shape, Scope::kLocal);
    return Allocate{{}, local, ReplaceBuffer(allocate->body, buffer, local)};
  }

 private:
  static void VisitAllocations(const Stmt& body, const std::function<void(const Buffer&)>& visit) {
    VisitStmts(body, [&](const Stmt& stmt) {
      if (const auto* allocate = stmt.As<Allocate>()) visit(allocate->buffer);
    });
  }

  Stmt Share(const Allocate& allocate, const std::array<const For*, 3>& around) const {
    const Buffer& buffer = allocate.buffer;
    for (const Access& access : arith::AccessesOf(arith::CollectAccesses(allocate.body), buffer)) {
      for (const For* loop : access.loops) {
        if (!IsThreadLoop(loop->kind) || !around[AxisOf(loop->kind)]) continue;
        throw Unsupported(access, " is in nested loops that are bound to ", ThreadName(loop->kind),
                          ", so ", buffer->name, " needs the scope \"shared\".");
      }
    }
    Expr part = 0;
    std::vector<Expr> shape = buffer->shape;
    shape.insert(shape.begin(), 1);
    for (size_t axis = 3; axis-- > 0;) {
      if (!around[axis]) continue;
      part = part * grid_.ThreadsAlong(axis) + (around[axis]->var - around[axis]->min);
      shape[0] = shape[0] * grid_.ThreadsAlong(axis);
    }
    const Buffer shared(buffer->name, buffer->dtype, shape, Scope::kShared);
    return Allocate{{}, shared, Redirect(allocate.body, buffer, shared, part)};
  }

  const Grid& grid_;
  std::vector<bool> shares_;
  size_t next_ = 0;
};

Grid Shrink(const Grid& grid, const std::function<bool(const Buffer&)>& picks) {
  return Grid::Of(schedule::ShrinkAllocations(grid.Nest(), picks));
}

/// Shares those of `to_share` that are not shared yet, and makes the other global buffers local.
Grid Rescope(Grid grid, const BufferSet& to_share) {
  Rescoper rescoper(grid, to_share);
  grid.body = rescoper.Rewrite(
      Shrink(grid, [&](const Buffer& buffer) { return to_share.contains(buffer); }).body, {});
  return grid;
}

/// The local buffers in which a thread may read what only another has written.
BufferSet LocalsThatCrossThreads(const Grid& mapped) {
  const Divergence divergence(mapped);
  const Stmt nest = mapped.Nest();
  const std::vector<Access> accesses = arith::CollectAccesses(nest);
  BufferSet crossing;
  for (const Access& write : accesses) {
    const Axes axes = AxesInsideAllocation(write) & divergence.Of(write.buffer);
    if (!write.is_write || axes.none()) continue;
    if (std::ranges::any_of(accesses, [&](const Access& read) {
          return !read.is_write && read.buffer.same_as(write.buffer) &&
                 !AreSameThread(write, read, write.allocation_depth, axes, ~axes);
        })) {
      crossing.insert(write.buffer);
    }
  }
  return crossing;
}

/// A shared buffer that a schedule put inside a thread loop is one for all of its iterations. They
/// may store the same values there, but not each add to them.
void CheckUpdatesOfSharedBuffers(const Grid& mapped) {
  const Stmt nest = mapped.Nest();
  const std::vector<Access> accesses = arith::CollectAccesses(nest);
  for (const Access& write : accesses) {
    if (!write.is_write || write.buffer->scope != Scope::kShared) continue;
    const bool updates = std::ranges::any_of(accesses, [&](const Access& read) {
      return !read.is_write && read.buffer.same_as(write.buffer) &&
             read.statement.same_as(write.statement);
    });
    if (!updates || AreSameThread(write, write, write.allocation_depth, Axes().set(),
                                  AxesInsideAllocation(write))) {
      continue;
    }
    throw Unsupported("several threads would update the same element of ", write,
                      ", which is shared. Bind its loops to threads, or make it local.");
  }
}

}  // namespace

Grid MapThreadsAndStorage(Grid grid, const target::GpuFacts& gpu) {
  const bool is_scheduled = HasBlocks(grid.body);
  BufferSet to_share = DividedBuffers(grid);
  std::erase_if(to_share, [](const Buffer& buffer) { return buffer->scope != Scope::kGlobal; });
  grid = Rescope(grid, to_share);
  Grid mapped = MapThreads(grid, gpu);
  while (!(to_share = LocalsThatCrossThreads(mapped)).empty()) {
    const Stmt before = grid.body;
    grid = Rescope(grid, to_share);
    if (grid.body.same_as(before)) {
      throw Unsupported("threads pass values through a local buffer whose size depends on them.");
    }
    mapped = MapThreads(grid, gpu);
  }
  CheckNestedThreadLoops(grid);
  if (is_scheduled) CheckUpdatesOfSharedBuffers(mapped);

  // Factoring a reduction leaves its loops in three places.
  mapped.body = RenewBindings(mapped.body);
  const BufferSet divided = DividedBuffers(mapped);
  return Shrink(mapped, [&](const Buffer& buffer) {
    return is_scheduled || (buffer->scope == Scope::kLocal && divided.contains(buffer));
  });
}

}  // namespace tvm::lower
