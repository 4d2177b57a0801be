#include "schedule/allocation.h"

#include <algorithm>

#include "support/text.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;

/// Lanes cannot each have a buffer, so the search stops outside a vectorized loop.
size_t InnermostDepth(const std::vector<arith::Access>& accesses) {
  size_t limit = arith::PrivateDepth(accesses);
  size_t depth = 0;
  while (depth < limit && accesses[0].loops[depth]->kind != ForKind::kVectorized) ++depth;
  return depth;
}

std::vector<Buffer> AllocatedBuffers(const Stmt& body) {
  std::vector<Buffer> buffers;
  VisitStmts(body, [&](const Stmt& stmt) {
    if (const auto* allocate = stmt.As<Allocate>()) buffers.push_back(allocate->buffer);
  });
  return buffers;
}

}  // namespace

bool IsAllocated(const Stmt& body, const Buffer& buffer) {
  std::vector<Buffer> buffers = AllocatedBuffers(body);
  return std::any_of(buffers.begin(), buffers.end(),
                     [&](const Buffer& other) { return other.same_as(buffer); });
}

Stmt WithoutAllocation(const Stmt& body, const Buffer& buffer) {
  return RewriteStmts(body, [&](const Stmt& stmt) {
    const auto* allocate = stmt.As<Allocate>();
    return allocate && allocate->buffer.same_as(buffer) ? allocate->body : stmt;
  });
}

Stmt AllocateIn(const Stmt& body, const Var& loop_var, const Buffer& buffer) {
  return RewriteStmts(WithoutAllocation(body, buffer), [&](const Stmt& stmt) -> Stmt {
    if (!stmt.As<For>() || !stmt.As<For>()->var.same_as(loop_var)) return stmt;
    For loop = *stmt.As<For>();
    loop.body = Allocate{{}, buffer, loop.body};
    return loop;
  });
}

Stmt PlaceAllocation(const Stmt& body, const Buffer& buffer) {
  std::vector<arith::Access> accesses = arith::AccessesOf(arith::CollectAccesses(body), buffer);
  size_t depth = InnermostDepth(accesses);
  if (depth == 0) return Allocate{{}, buffer, WithoutAllocation(body, buffer)};
  return AllocateIn(body, accesses[0].loops[depth - 1]->var, buffer);
}

arith::Box BoxInUse(std::vector<arith::Access> accesses, size_t depth) {
  if (accesses[0].buffer->scope != Scope::kShared) return arith::TouchedBox(accesses, depth);
  std::vector<const For*> order;
  std::vector<const For*> threads;
  for (const For* loop : accesses[0].OuterLoops(depth).loops) {
    (IsThreadLoop(loop->kind) ? threads : order).push_back(loop);
  }
  const size_t fixed = order.size();
  order.insert(order.end(), threads.begin(), threads.end());
  for (arith::Access& access : accesses)
    std::copy(order.begin(), order.end(), access.loops.begin());
  return arith::TouchedBox(accesses, fixed);
}

Stmt SinkAllocations(const Stmt& body) {
  std::vector<arith::Access> all = arith::CollectAccesses(body);
  Stmt result = body;
  for (const Buffer& buffer : AllocatedBuffers(body)) {
    std::vector<arith::Access> accesses = arith::AccessesOf(all, buffer);
    if (std::any_of(buffer->shape.begin(), buffer->shape.end(), arith::ReadsMemory)) continue;
    size_t depth = InnermostDepth(accesses);
    if (depth > 0 && depth > accesses[0].allocation_depth) {
      result = AllocateIn(result, accesses[0].loops[depth - 1]->var, buffer);
    }
  }
  return result;
}

std::string AlignmentPrefix(const Buffer& buffer, int64_t axis) {
  return Text("tir.storage_align.", buffer->name, ".", axis, ".");
}

}  // namespace tvm::schedule
