#include "lower/gpu/place_allocations.h"

#include <algorithm>

#include "lower/compact_buffers.h"
#include "lower/gpu/grid.h"
#include "schedule/allocation.h"
#include "schedule/shrink.h"
#include "tir/builder.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

bool Touches(const Stmt& stmt, const Buffer& buffer) {
  return std::ranges::any_of(BuffersTouchedBy(stmt),
                             [&](const Buffer& other) { return other.same_as(buffer); });
}

Stmt AllocateAroundUses(const Buffer& buffer, const Stmt& stmt) {
  const auto touches = [&](const Stmt& part) { return Touches(part, buffer); };
  if (!touches(stmt)) return stmt;
  if (const auto* sequence = stmt.As<Sequence>()) {
    std::vector<Stmt> stmts = sequence->stmts;
    const auto first = std::find_if(stmts.begin(), stmts.end(), touches);
    const auto end = std::find_if(stmts.rbegin(), stmts.rend(), touches).base();
    *first = end == first + 1 ? AllocateAroundUses(buffer, *first)
                              : Allocate{{}, buffer, MakeSequence({first, end})};
    stmts.erase(first + 1, end);
    return MakeSequence(std::move(stmts));
  }
  const auto* allocate = stmt.As<Allocate>();
  if (allocate && allocate->buffer->scope == Scope::kGlobal) {
    return Allocate{{}, allocate->buffer, AllocateAroundUses(buffer, allocate->body)};
  }
  return Allocate{{}, buffer, stmt};
}

Stmt PlaceOutsideKernels(const Stmt& stmt, ir::IdentitySet<Buffer>& of_host) {
  if (const auto* loop = stmt.As<For>(); loop && IsGpuLoop(loop->kind)) return stmt;
  Stmt result = MapChildren(
      stmt, [&](const Stmt& child) { return PlaceOutsideKernels(child, of_host); },
      [](const Expr& child) { return child; });
  const auto* allocate = result.As<Allocate>();
  if (!allocate) return result;
  if (allocate->buffer->scope != Scope::kGlobal) {
    return AllocateAroundUses(allocate->buffer, allocate->body);
  }
  of_host.insert(allocate->buffer);
  return Touches(allocate->body, allocate->buffer) ? result : allocate->body;
}

}  // namespace

PrimFunc PlaceAllocations(const PrimFunc& func) {
  ir::IdentitySet<Buffer> of_host;
  if (!HasBlocks(func->body)) return func.WithBody(PlaceOutsideKernels(func->body, of_host));
  const Stmt body = PlaceOutsideKernels(schedule::SinkAllocations(func->body), of_host);
  return func.WithBody(schedule::ShrinkAllocations(
      body, [&](const Buffer& buffer) { return of_host.contains(buffer); }));
}

}  // namespace tvm::lower
