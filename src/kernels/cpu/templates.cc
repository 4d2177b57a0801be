#include "kernels/cpu/templates.h"

#include "kernels/contraction.h"
#include "kernels/cpu/attention.h"
#include "kernels/cpu/border.h"
#include "kernels/cpu/chained.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/injective.h"
#include "kernels/cpu/integer_gemm.h"
#include "kernels/cpu/rows.h"
#include "kernels/cpu/scalar_math.h"
#include "kernels/cpu/sliding.h"
#include "kernels/cpu/winograd.h"
#include "kernels/split_axes.h"
#include "tir/builder.h"

namespace tvm::kernels::cpu {

namespace {

Draft WriteInterior(const Computation& computation, const target::Target& target) {
  const target::CpuFacts& cpu = target.facts;
  if (computation.stages.size() == 1) return Injective(computation, cpu);
  if (std::optional<WindowChain> chain = MatchWindowChain(computation, cpu))
    return Chained(computation, *chain, ChooseChainConfig(*chain, cpu), cpu);
  std::optional<Contraction> contraction = MatchContraction(computation);
  if (contraction) contraction = WithColumnsAsStored(*contraction);
  auto convolution = contraction && !target.strict_math
                         ? MatchConvolution3x3(computation, *contraction)
                         : std::nullopt;
  if (auto config = convolution ? ChooseWinogradConfig(*convolution, cpu) : std::nullopt)
    return Winograd(computation, *convolution, *config, cpu);
  if (auto draft = contraction ? IntegerGemm(computation, *contraction, target) : std::nullopt)
    return *draft;
  if (std::optional<SlidingWindow> window = MatchSlidingWindow(computation, cpu))
    return Sliding(computation, *window, cpu);
  if (contraction) {
    return Gemm(computation, *contraction, ChooseGemmConfig(*contraction, cpu, target.strict_math),
                cpu);
  }
  RowProgram program = AsRowProgram(computation);
  if (std::optional<Draft> attention = Attention(computation, program, target)) return *attention;
  return Rows(program, cpu);
}

}  // namespace

Draft ChooseTemplate(const Computation& computation, const graph::TensorType& output_type,
                     const target::Target& target) {
  Draft draft = WriteInterior(computation, target);
  if (CallsScalarMath(computation)) draft.slow_path = "it calls the C library for each element";
  draft.body =
      tir::MakeSequence({WriteBorder(computation.output, output_type, target.facts), draft.body});
  return draft;
}

double CyclesSavedByChain(const Computation& computation, const target::Target& target) {
  std::optional<WindowChain> chain = MatchWindowChain(computation, target.facts);
  if (!chain) return 0;
  auto convolution =
      target.strict_math ? std::nullopt : MatchConvolution3x3(computation, chain->product);
  if (convolution && ChooseWinogradConfig(*convolution, target.facts)) return 0;
  return ChooseChainConfig(*chain, target.facts).saved_cycles;
}

}  // namespace tvm::kernels::cpu
