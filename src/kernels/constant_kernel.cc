#include "kernels/constant_kernel.h"

#include "kernels/cpu/injective.h"
#include "kernels/cpu/rows.h"
#include "kernels/storage.h"

namespace tvm::kernels {

tir::PrimFunc ConstantKernel(const te::Definition& definition, const target::Target& target) {
  const tir::Buffer& result = definition.outputs.front();
  Computation computation{{}, definition.stages, {"constant", result->dtype, result->shape}, {}};
  for (const tir::Buffer& input : definition.inputs) computation.inputs.push_back({input, true});
  const te::Stage& last = definition.stages.back();
  computation.output_indices.assign(last.axes.begin(), last.axes.end());
  if (last.reducer) {
    computation.stages.push_back(
        {computation.output, last.axes, result(computation.output_indices)});
  }

  Computation flat = ApplyLayouts(Simplified(computation),
                                  std::vector<graph::Layout>(definition.inputs.size()), {});
  Draft draft = flat.stages.size() == 1 ? cpu::Injective(flat, target.facts)
                                        : cpu::Rows(AsRowProgram(flat), target.facts);
  std::vector<tir::Param> params;
  for (const Input& input : flat.inputs) params.emplace_back(input.buffer);
  params.emplace_back(flat.output);
  return tir::PrimFuncNode{params, draft.body, {{tir::kNoAlias, int64_t{1}}}};
}

}  // namespace tvm::kernels
