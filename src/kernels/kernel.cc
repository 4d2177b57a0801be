#include "kernels/kernel.h"

#include "kernels/contraction.h"
#include "kernels/cpu/attention.h"
#include "kernels/cpu/border.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/injective.h"
#include "kernels/cpu/rows.h"
#include "kernels/cpu/scalar_math.h"
#include "kernels/cpu/winograd.h"
#include "kernels/storage.h"
#include "tir/builder.h"

namespace tvm::kernels {

namespace {

/// The most specific template that fits, for a computation over storage.
Draft ChooseTemplate(const Computation& computation, const target::Target& target) {
  const target::CpuFacts& cpu = target.facts;
  if (computation.stages.size() == 1) return cpu::Injective(computation, cpu);
  if (std::optional<Contraction> contraction = MatchContraction(computation)) {
    auto convolution =
        target.strict_math ? std::nullopt : cpu::MatchConvolution3x3(computation, *contraction);
    if (auto config = convolution ? cpu::ChooseWinogradConfig(*convolution, cpu) : std::nullopt) {
      return cpu::Winograd(computation, *convolution, *config, cpu);
    }
    return cpu::Gemm(computation, *contraction, cpu::ChooseGemmConfig(*contraction, cpu), cpu);
  }
  RowProgram program = AsRowProgram(computation);
  if (std::optional<Draft> attention = cpu::Attention(computation, program, cpu)) return *attention;
  return cpu::Rows(program, cpu);
}

/// Wraps a draft in a function of those of the `available` buffers that it reads.
Kernel Package(const Draft& draft, const std::vector<tir::Buffer>& available,
               const tir::Buffer& output, const graph::TensorType& output_type) {
  ir::IdentitySet<tir::Buffer> read;
  tir::VisitExprs(draft.body, [&](const tir::Expr& expr) {
    if (const auto* load = expr.As<tir::Load>()) read.insert(load->buffer);
  });
  Kernel kernel{draft.name, {}, {}, {}, output_type, draft.slow_path};
  std::vector<tir::Buffer> buffers;
  for (size_t i = 0; i < available.size(); ++i) {
    if (read.count(available[i]) == 0) continue;
    kernel.arguments.push_back(static_cast<int>(i));
    buffers.push_back(available[i]);
  }
  buffers.push_back(output);
  std::vector<tir::Param> params(buffers.begin(), buffers.end());
  for (const tir::Var& symbol : FreeSymbols(buffers, draft.body)) {
    params.emplace_back(symbol);
    kernel.symbols.push_back(symbol);
  }
  kernel.func = tir::PrimFuncNode{params, draft.body, {{tir::kNoAlias, int64_t{1}}}};
  return kernel;
}

}  // namespace

std::vector<Kernel> GenerateKernels(const Computation& computation,
                                    const std::vector<graph::Layout>& input_layouts,
                                    const graph::Layout& output_layout,
                                    const target::Target& target) {
  Computation flat = ApplyLayouts(computation, input_layouts, output_layout);
  Draft draft = ChooseTemplate(flat, target);
  if (cpu::CallsScalarMath(flat)) draft.slow_path = "it calls the C library for each element";
  graph::TensorType output_type{computation.output->dtype, computation.output->shape,
                                output_layout};
  draft.body =
      tir::MakeSequence({cpu::WriteBorder(flat.output, output_type, target.facts), draft.body});

  std::vector<tir::Buffer> available;
  for (const Input& input : flat.inputs) available.push_back(input.buffer);
  std::vector<Kernel> kernels;
  for (const Computation& preparation : draft.preparations) {
    Draft packing = cpu::Injective(preparation, target.facts);
    packing.name = "pack";
    const tir::Buffer& packed = preparation.output;
    kernels.push_back(Package(packing, available, packed, {packed->dtype, packed->shape}));
    available.push_back(packed);
  }
  for (const Phase& phase : draft.phases) {
    const tir::Buffer& partial = phase.output;
    kernels.push_back(
        Package({phase.name, phase.body}, available, partial, {partial->dtype, partial->shape}));
    available.push_back(partial);
  }
  kernels.push_back(Package(draft, available, flat.output, output_type));
  return kernels;
}

std::vector<tir::Var> FreeSymbols(const std::vector<tir::Buffer>& buffers, const tir::Stmt& body) {
  std::vector<tir::Stmt> uses;
  for (const tir::Buffer& buffer : buffers) {
    for (const tir::Expr& dimension : buffer->shape)
      uses.emplace_back(tir::Evaluate{{}, dimension});
  }
  uses.push_back(body);
  return tir::FreeVars(tir::Stmt(tir::Sequence{{}, uses}));
}

}  // namespace tvm::kernels
