// add_unit_loop("B")
//
//   B[()] = A[()]                for u in range(1):
//                                    B[()] = A[()]

#include "schedule/step.h"

namespace tvm::schedule {

using namespace tir;

LoopRef AddUnitLoop(PrimFunc& func, const BlockOrLoop& inner) {
  const Path path = Step::At("add_unit_loop", inner).FindEither(func->body, inner);
  const Var unit("u");
  func = func.WithBody(Replace(path, For{{}, unit, 0, 1, ForKind::kSerial, path.back()}));
  return unit;
}

}  // namespace tvm::schedule
