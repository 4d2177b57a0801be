// bind(i, "threadIdx.x")
//
//   for i in range(8):           for i in T.thread_binding(8, thread="threadIdx.x"):
//       B[i] = A[i]                  B[i] = A[i]

#include "schedule/dependence.h"
#include "tir/op.h"
#include "tir/spelling.h"

namespace tvm::schedule {
namespace {

using namespace tir;

ForKind KindOfAxis(const Step& step, const std::string& axis) {
  using enum ForKind;
  for (ForKind kind : {kBlockX, kBlockY, kBlockZ, kThreadX, kThreadY, kThreadZ}) {
    if (axis == NameOf(kind)) return kind;
  }
  for (const char* name : {"vthread", "vthread.x", "vthread.y", "vthread.z"}) {
    if (axis == name) return kSerial;
  }
  step.Refuse("thread_axis is \"", axis,
              "\", but must be blockIdx, threadIdx or vthread, with .x, .y or .z.");
}

}  // namespace

void BindToAxis(PrimFunc& func, const LoopRef& ref, const std::string& thread_axis) {
  Step step("bind", {ref});
  Path path = step.Find(func->body, ref);
  const For* original = path.back().As<For>();
  For loop = *original;
  loop.kind = KindOfAxis(step, thread_axis);
  if (!IsBlockLoop(loop.kind) && !AsInt(loop.extent)) {
    step.Refuse("the extent ", loop.extent, " is not a constant. Split the loop first.");
  }
  if (loop.kind == ForKind::kSerial) {
    for (const Conflict& conflict : FindConflicts(step.Accesses(func->body), {original})) {
      step.Refuse(Describe(conflict, loop), ", so it cannot be bound to ", thread_axis, ".");
    }
  }
  Stmt body = Replace(path, loop);
  RequireIndependentLoops(step, body);
  func = func.WithBody(body);
}

}  // namespace tvm::schedule
