#include "lower/gpu/split_host.h"

#include "arith/scoped_rewrite.h"
#include "arith/summarize.h"
#include "lower/gpu/grid.h"
#include "schedule/nest.h"
#include "support/error.h"
#include "te/definition.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

bool IsKernel(const Stmt& stmt) {
  if (const auto* loop = stmt.As<For>()) return IsGpuLoop(loop->kind);
  const auto* allocate = stmt.As<Allocate>();
  return allocate && allocate->buffer->scope != Scope::kGlobal && HasLoop(stmt, IsGpuLoop);
}

[[noreturn]] void RefuseHostAccess(const Buffer& buffer) {
  throw InvalidInput(
      buffer->name,
      " is in the GPU's memory, but is accessed outside every kernel. Bind the loops "
      "around that access to blockIdx or threadIdx, with Schedule.bind.");
}

Expr OnHost(const Expr& expr) {
  if (const auto* load = expr.As<Load>()) RefuseHostAccess(load->buffer);
  const auto* call = expr.As<Call>();
  // The host may pass on an element's address, which reads only its indices.
  ForEachChild(call && call->op == Intrinsic::kAddressOf ? call->args[0] : expr, OnHost);
  return expr;
}

Stmt ExpandPadding(const Stmt& stmt) {
  if (const auto* evaluate = stmt.As<Evaluate>()) {
    const auto* call = evaluate->value.As<Call>();
    if (call && call->op == Intrinsic::kPrefetch) return Sequence{};
  }
  return MapChildren(stmt, ExpandPadding, [](const Expr& expr) { return te::ExpandPadding(expr); });
}

class Splitter {
 public:
  explicit Splitter(const std::function<Stmt(const PrimFunc&)>& launch) : launch_(launch) {}

  Stmt Rewrite(const Stmt& stmt) {
    if (IsKernel(stmt)) return Launch(stmt);
    if (const auto* store = stmt.As<Store>()) RefuseHostAccess(store->buffer);
    if (const auto* block = stmt.As<Block>()) return Rewrite(schedule::RemoveBlock(*block));
    // Behind a name, a kernel could not see that a size is a multiple of a vector.
    if (const auto* bind = stmt.As<Bind>();
        bind && bind->var.dtype() == kIndexType && !arith::ReadsMemory(bind->value)) {
      definitions_[bind->var] = Substitute(bind->value, definitions_);
    }
    Stmt result = MapChildrenInScope(
        analyzer_, stmt, [&](const Stmt& child) { return Rewrite(child); }, OnHost);
    const auto* loop = result.As<For>();
    if (!loop || loop->kind == ForKind::kUnrolled) return result;
    return For{{}, loop->var, loop->min, loop->extent, ForKind::kSerial, loop->body};
  }

 private:
  /// What the host knows of a variable travels as the range of a copy.
  Stmt Launch(const Stmt& stmt) {
    const Stmt kernel = Substitute(ExpandPadding(stmt), definitions_);
    VarMap copies;
    VarMap originals;
    for (const Var& var : FreeVars(kernel)) {
      if (var.dtype() != kIndexType) continue;
      const arith::Bounds bounds = analyzer_.BoundsOf(var);
      if (bounds == arith::Bounds{var->min, var->max} || var->min >= 0) continue;
      const Var copy = Var::Size(var->name, bounds.min, bounds.max);
      copies[var] = copy;
      originals[copy] = var;
    }
    return Substitute(launch_(AsFunction(Substitute(kernel, copies))), originals);
  }

  const std::function<Stmt(const PrimFunc&)>& launch_;
  arith::Analyzer analyzer_;
  VarMap definitions_;
};

}  // namespace

PrimFunc SplitHost(const PrimFunc& func, const std::function<Stmt(const PrimFunc&)>& launch) {
  return func.WithBody(Splitter(launch).Rewrite(func->body));
}

std::vector<Param> InputsOf(const Stmt& stmt) {
  ir::IdentitySet<Buffer> declared;
  VisitStmts(stmt, [&](const Stmt& part) {
    if (const auto* allocate = part.As<Allocate>()) declared.insert(allocate->buffer);
  });
  std::vector<Param> inputs;
  for (const Buffer& buffer : BuffersTouchedBy(stmt)) {
    if (!declared.contains(buffer)) inputs.emplace_back(buffer);
  }
  for (const Var& var : FreeVars(stmt)) inputs.emplace_back(var);
  return inputs;
}

PrimFunc AsFunction(const Stmt& stmt) {
  std::vector<Stmt> uses = {stmt};
  for (const Param& input : InputsOf(stmt)) {
    if (const auto* buffer = std::get_if<Buffer>(&input)) {
      for (const Expr& extent : (*buffer)->shape) uses.emplace_back(Evaluate{{}, extent});
    }
  }
  return PrimFuncNode{InputsOf(MakeSequence(uses)), stmt};
}

}  // namespace tvm::lower
