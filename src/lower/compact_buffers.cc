#include "lower/compact_buffers.h"

#include "schedule/allocation.h"
#include "schedule/shrink.h"
#include "tir/traverse.h"

namespace tvm::lower {

using namespace tir;

bool HasBlocks(const Stmt& stmt) {
  bool found = false;
  VisitStmts(stmt, [&](const Stmt& part) { found |= part.As<Block>() != nullptr; });
  return found;
}

PrimFunc CompactBuffers(const PrimFunc& func) {
  bool has_allocation = false;
  VisitStmts(func->body,
             [&](const Stmt& stmt) { has_allocation |= stmt.As<Allocate>() != nullptr; });
  if (!has_allocation || !HasBlocks(func->body)) return func;
  return func.WithBody(schedule::ShrinkAllocations(schedule::SinkAllocations(func->body),
                                                   [](const Buffer&) { return true; }));
}

}  // namespace tvm::lower
