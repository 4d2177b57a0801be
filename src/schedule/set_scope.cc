// set_scope("B", 0, "shared")
//
//   B = T.alloc_buffer((n,))         B = T.alloc_buffer((n,), scope="shared")

#include "schedule/allocation.h"
#include "schedule/dataflow.h"
#include "schedule/dependence.h"
#include "schedule/nest.h"

namespace tvm::schedule {

using namespace tir;

void SetScope(PrimFunc& func, const BlockRef& name, int64_t index, Scope scope) {
  Step step("set_scope", name);
  const Block& block = *step.Find(func->body, name).back().As<Block>();
  const Buffer buffer = BufferAt(step, step.Accesses(func->body), block, {index, true});
  if (!IsAllocated(func->body, buffer)) {
    step.Refuse(buffer->name, " is a parameter of the function. Use cache_write.");
  }
  const Buffer scoped(buffer->name, buffer->dtype, buffer->shape, scope);
  const Stmt body = Relocate(func->body, buffer, scoped, std::identity());
  RequireIndependentLoops(step, SinkAllocations(body));
  func = func.WithBody(body);
}

}  // namespace tvm::schedule
