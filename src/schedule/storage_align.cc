// storage_align("A_shared", 0, axis=0, factor=32, offset=1)
//
// A tile of 64 x 64 then has rows of 65, so a column lies in all banks of shared memory. The shape
// is only known once lowering has shrunk the buffer, so the request is an attribute of the
// function.

#include "schedule/allocation.h"
#include "schedule/dataflow.h"

namespace tvm::schedule {

using namespace tir;

void StorageAlign(PrimFunc& func, const BlockRef& name, int64_t index, int64_t axis, int64_t factor,
                  int64_t offset) {
  constexpr int64_t kMaxFactor = 1 << 16;  // Beyond any page or set of banks.
  Step step("storage_align", name);
  const Block& block = *step.Find(func->body, name).back().As<Block>();
  const Buffer buffer = BufferAt(step, step.Accesses(func->body), block, {index, true});
  if (!IsAllocated(func->body, buffer)) {
    step.Refuse(buffer->name, " is a parameter of the function, whose strides are the caller's.");
  }
  const int64_t rank = std::ssize(buffer->shape);
  if (axis < -rank || axis >= rank) {
    step.Refuse("axis is ", axis, ", but must lie in [", -rank, ", ", rank, ").");
  }
  if (factor < 1 || factor > kMaxFactor) {
    step.Refuse("factor is ", factor, ", but must lie in [1, ", kMaxFactor, "].");
  }
  if (offset < 0) step.Refuse("offset is ", offset, ", but must not be negative.");
  PrimFuncNode result = *func.get();
  const std::string prefix = AlignmentPrefix(buffer, axis < 0 ? axis : axis - rank);
  result.attrs[prefix + "factor"] = factor;
  result.attrs[prefix + "offset"] = offset % factor;
  func = result;
}

}  // namespace tvm::schedule
