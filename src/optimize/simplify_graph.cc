#include "optimize/rewrites.h"

namespace tvm::optimize {

graph::Function SimplifyGraph(const graph::Function& function) {
  graph::Function result = RemoveDeadCode(function);
  for (auto* pass : {
           // These bring the exporters' many spellings down to the few that the patterns know.
           SimplifyArithmetic,
           SimplifyReshapes,
           RemoveCommonSubexpressions,

           FoldBatchNorm,
           RecognizeGelu,
           RecognizeLayerNorm,
           RecognizeAttention,

           // Attention leaves a transpose on its keys, and one copy of its mask for each layer.
           SimplifyReshapes,
           RemoveCommonSubexpressions,
       }) {
    result = RemoveDeadCode(pass(result));
  }
  return result;
}

}  // namespace tvm::optimize
