#include "driver/plain_launches.h"

#include <algorithm>

#include "arith/access.h"
#include "kernels/kernel.h"
#include "lower/remove_blocks.h"
#include "te/read_definition.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::driver {
namespace {

using namespace tir;

bool Calls(const Stmt& stmt, Intrinsic op) {
  bool found = false;
  VisitExprs(stmt, [&](const Expr& expr) { found |= AsCallOf(expr, op) != nullptr; });
  return found;
}

/// Whether each buffer that `body` writes and does not own has a dimension that every access
/// indexes by `var` alone. Then two values of `var` share no element.
bool KeepsApart(const Stmt& body, const Var& var) {
  ir::IdentitySet<Buffer> owned;
  VisitStmts(body, [&](const Stmt& stmt) {
    if (const auto* allocate = stmt.As<Allocate>()) owned.insert(allocate->buffer);
  });
  const std::vector<arith::Access> accesses = arith::CollectAccesses(body);
  return std::ranges::all_of(accesses, [&](const arith::Access& write) {
    if (!write.is_write || owned.contains(write.buffer)) return true;
    for (size_t axis = 0; axis < write.indices.size(); ++axis) {
      const auto follows = [&](const arith::Access& other) {
        return !other.is_opaque && other.indices.size() == write.indices.size() &&
               other.indices[axis].same_as(var);
      };
      if (std::ranges::all_of(arith::AccessesOf(accesses, write.buffer), follows)) return true;
    }
    return false;
  });
}

/// One parallel loop over the independent ones among the outer loops, around the others.
std::optional<Stmt> AsParallelLoop(const Stmt& nest) {
  if (Calls(nest, Intrinsic::kCallExtern)) return std::nullopt;
  std::vector<For> loops;
  Stmt body = nest;
  while (const auto* loop = body.As<For>()) {
    const Expr end = loop->min + loop->extent;
    const auto bounds_it = [&](const For& outer) { return Uses(end, outer.var); };
    if (arith::ReadsMemory(end) || std::ranges::any_of(loops, bounds_it)) break;
    body = loops.emplace_back(*loop).body;
  }
  const auto serial = std::stable_partition(
      loops.begin(), loops.end(), [&](const For& loop) { return KeepsApart(body, loop.var); });
  if (serial == loops.begin()) return std::nullopt;
  for (auto loop = loops.end(); loop-- != serial;)
    body = For{{}, loop->var, loop->min, loop->extent, loop->kind, body};

  std::vector<Expr> extents;
  for (auto loop = loops.begin(); loop != serial; ++loop)
    extents.push_back(arith::Simplify(Max(loop->extent, 0)));
  const Var item("item");
  const std::vector<Expr> point = Unflatten(item, extents);
  for (size_t i = point.size(); i-- > 0;)
    body = Bind{{}, loops[i].var, loops[i].min + point[i], body};
  return For{{}, item, 0, Product(extents), ForKind::kParallel, body};
}

/// Whether the host can run the statement itself, and has reason to.
bool StaysOnHost(const Stmt& stmt) {
  if (Calls(stmt, Intrinsic::kCallPacked)) return true;
  bool reads = false;
  ForEachChild(
      stmt, [](const Stmt&) {}, [&](const Expr& expr) { reads |= arith::ReadsMemory(expr); });
  if (reads || stmt.As<Store>()) return false;
  if (const auto* allocate = stmt.As<Allocate>()) return allocate->buffer->scope == Scope::kGlobal;
  const auto* loop = stmt.As<For>();
  if (!loop) return true;
  const auto* steps = loop->body.As<Sequence>();
  return steps && std::ranges::any_of(steps->stmts, [](const Stmt& step) {
           return AsParallelLoop(step).has_value();
         });
}

Stmt Launched(const Stmt& stmt, const target::Target& target) {
  if (te::TouchedBuffers(stmt).empty() && !Calls(stmt, Intrinsic::kCallExtern)) return stmt;
  const std::optional<Stmt> parallel =
      Calls(stmt, Intrinsic::kCallPacked) ? std::nullopt : AsParallelLoop(stmt);
  if (parallel || !StaysOnHost(stmt))
    return kernels::ProcedureKernel(parallel.value_or(stmt), target).body;
  return MapChildren(
      stmt, [&](const Stmt& child) { return Launched(child, target); }, std::identity());
}

}  // namespace

Stmt LaunchPlainLoops(const Stmt& stmt, const target::Target& target) {
  return Launched(lower::RemoveBlocks(PrimFuncNode{{}, stmt})->body, target);
}

}  // namespace tvm::driver
