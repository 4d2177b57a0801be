// fuse(i, j)
//
//   for i in range(m):           for i_j_fused in range(m * n):
//       for j in range(n):           B[i_j_fused // n, i_j_fused % n] = ...
//           B[i, j] = ...

#include "arith/analyzer.h"
#include "schedule/step.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {

using namespace tir;

LoopRef Fuse(PrimFunc& func, const std::vector<LoopRef>& loop_refs) {
  Step step("fuse", loop_refs);
  if (loop_refs.empty()) step.Refuse("there are no loops.");
  Path path = step.Find(func->body, loop_refs.front());

  std::vector<const For*> loops;
  std::vector<Expr> extents;
  std::string name;
  for (const LoopRef& ref : loop_refs) {
    const For* loop = (loops.empty() ? path.back() : loops.back()->body).As<For>();
    if (!loop || !loop->var.same_as(ref)) {
      step.Find(func->body, ref);
      step.Refuse(ref->name, " is not the only statement in ", loops.back()->var->name, ".");
    }
    step.RequireSerial(*loop);
    step.RequireStableBounds(*loop);
    for (const For* outer : loops) {
      if (Uses(loop->min, outer->var) || Uses(loop->extent, outer->var)) {
        step.Refuse("the bounds of ", ref->name, " depend on ", outer->var->name, ".");
      }
      if (arith::ReadsMemory(loop->extent)) {
        step.Refuse("the extent of ", ref->name, " is read from memory.");
      }
    }
    loops.push_back(loop);
    // Two negative extents would multiply to a positive one.
    extents.push_back(arith::CanProve(loop->extent >= 0) ? loop->extent : Max(loop->extent, 0));
    name += ref->name + "_";
  }

  Var fused(name + "fused");
  size_t first = 0;
  while (first + 1 < loops.size() && IsInt(extents[first], 1)) ++first;
  VarMap values;
  Expr rest = fused;
  for (size_t index = loops.size(); index-- > 0;) {
    Expr position = 0;
    if (index == first) {
      position = rest;
    } else if (index > first && !IsInt(extents[index], 1)) {
      position = rest % extents[index];
      rest = rest / extents[index];
    }
    values[loops[index]->var] = loops[index]->min + position;
  }
  Stmt body = Substitute(loops.back()->body, values);
  func = func.WithBody(Replace(path, For{{}, fused, 0, Product(extents), ForKind::kSerial, body}));
  return fused;
}

}  // namespace tvm::schedule
