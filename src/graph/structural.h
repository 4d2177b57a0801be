#pragma once

#include "graph/operator.h"

// The operators that the host function runs itself. Once kernels are chosen, a function holds no
// others. Their tensors are dense, but for those that pass from one kernel to another.

namespace tvm::graph {

/// Fails unless `condition` (Exprs, one) holds, with `message` (string) and `values` (Exprs) as in
/// tir::Assert. It has no inputs or outputs, and is never dead.
extern const Operator kCheck;

/// Binds `symbols` (Exprs, each a variable) to the elements of its one int64 input, failing if one
/// is outside its symbol's range. It has no outputs. Every size that depends on data comes this
/// way.
extern const Operator kBindSymbols;

/// Inputs: a bool of one element, then the captured values. Both regions, then and else, take the
/// captured values. A dimension on which their results differ is a new symbol, which this binds.
/// `symbols` (Exprs) lists those.
extern const Operator kIf;

/// Inputs: the most trips (an int64 scalar), whether to start (a bool scalar), `carried` (integer)
/// values, then the captured values. The region takes the trip number, the condition, the carried
/// and the captured values. It gives the next condition, the next carried values, and values to
/// stack. The outputs are the last carried values and then the stacks. It binds `symbols` (Exprs):
/// the number of trips, which starts each stack's shape; each stacked size that comes from data in
/// the region; and each carried size that changes, which inside the region is this trip's.
extern const Operator kLoop;

/// Its output is its input's storage from element `offset` (Exprs, one) on, under another type.
extern const Operator kView;

/// Runs `kernel` (PrimFunc), whose parameters are the storage of each input, then of each output,
/// then one variable for each of `symbols` (Exprs). No output overlaps an input. With `in_place`
/// (flag), output 0 starts as input 0 and takes over its storage, and that input is no parameter.
/// `name` (string) says what the kernel computes, and `slow_path` (string, optional) why it is
/// slow.
extern const Operator kCallKernel;

}  // namespace tvm::graph
