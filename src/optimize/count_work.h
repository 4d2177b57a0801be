#pragma once

#include "kernels/kernel.h"
#include "optimize/group.h"

// Gives kCallKernel nodes the amounts that the profiler divides by their time. Those are what a
// definition asks for, whatever algorithm its kernel takes. The attributes are `operations` and
// `bytes` (Exprs, one each). A call whose operations are counted with the next has `is_phase`.

namespace tvm::optimize {

/// For the call of one of the kernels of a step's computation.
///
/// An operation on data counts once for each point of the axes that it depends on, so scaling an
/// operand of a product is not charged to every term. A function such as exp is one operation.
/// The bytes are the output's and the inputs', but no more of an input than its loads can read.
void CountWork(graph::Node& call, const kernels::Kernel& kernel, const Step& step);

/// For the call of a procedure: the bytes of its operands, apart from one that it updates in place.
void CountProcedureWork(graph::Node& call);

}  // namespace tvm::optimize
