#include "optimize/rewrites.h"

namespace tvm::optimize {

graph::Function SimplifyGraph(const graph::Function& function, bool strict_math) {
  graph::Function result = RemoveDeadCode(function);
  auto run = [&](auto pass) { result = RemoveDeadCode(pass(result)); };

  // These bring the exporters' many spellings down to the few that the patterns know.
  run(SimplifyArithmetic);
  run(SimplifyReshapes);
  run(RemoveCommonSubexpressions);

  run(FoldBatchNorm);
  run(RecognizeGelu);
  run(RecognizeLayerNorm);
  run(RecognizeLogSoftmax);
  if (strict_math) return result;

  run(RecognizeAttention);
  // That leaves a transpose on the keys, and one copy of the mask for each layer.
  run(SimplifyReshapes);
  run(RemoveCommonSubexpressions);
  return result;
}

}  // namespace tvm::optimize
