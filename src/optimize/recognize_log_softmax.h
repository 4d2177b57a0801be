#pragma once

#include "graph/graph.h"

namespace tvm::optimize {

/// Finds log softmax spelled out with a maximum and a sum, in which form the logarithm of a
/// probability near 1 loses its digits. It is one of the passes of `SimplifyGraph`.
graph::Function RecognizeLogSoftmax(const graph::Function& function);

}  // namespace tvm::optimize
