// parallel(i), vectorize(i) and unroll(i)
//
//   for i in range(8):           for i in T.parallel(8):
//       B[i] = A[i]                  B[i] = A[i]

#include <utility>

#include "schedule/dependence.h"
#include "tir/op.h"

namespace tvm::schedule {
namespace {

using namespace tir;

void SetKind(const char* primitive, PrimFunc& func, const LoopRef& ref, ForKind kind) {
  Step step(primitive, {ref});
  Path path = step.Find(func->body, ref);
  For loop = *path.back().As<For>();
  if (kind != ForKind::kParallel && !AsInt(loop.extent)) {
    step.Refuse("the extent ", loop.extent, " is not a constant. Split the loop first.");
  }
  const bool was_bound = IsGpuLoop(std::exchange(loop.kind, kind));
  Stmt body = Replace(path, loop);
  if (kind != ForKind::kUnrolled || was_bound) RequireIndependentLoops(step, body);
  func = func.WithBody(body);
}

}  // namespace

void Parallel(PrimFunc& func, const LoopRef& loop) {
  SetKind("parallel", func, loop, ForKind::kParallel);
}

void Vectorize(PrimFunc& func, const LoopRef& loop) {
  SetKind("vectorize", func, loop, ForKind::kVectorized);
}

void Unroll(PrimFunc& func, const LoopRef& loop) {
  SetKind("unroll", func, loop, ForKind::kUnrolled);
}

}  // namespace tvm::schedule
