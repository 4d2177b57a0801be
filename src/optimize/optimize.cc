#include "optimize/optimize.h"

#include "optimize/call_kernels.h"
#include "optimize/choose_layouts.h"
#include "optimize/fuse.h"
#include "optimize/rewrites.h"

namespace tvm::optimize {

namespace {

graph::Region ToKernelCalls(const graph::Region& region, const target::Target& target) {
  std::vector<Step> steps = ChooseLayouts(Fuse(region), region.results);
  for (Step& step : steps) {
    for (graph::Region& nested : step.node.regions) nested = ToKernelCalls(nested, target);
  }
  return {region.params, CallKernels(steps, target), region.results};
}

}  // namespace

graph::Function Optimize(const graph::Function& function, const target::Target& target) {
  graph::Function result = SimplifyGraph(function, target.strict_math);
  result.body = ToKernelCalls(result.body, target);
  return result;
}

}  // namespace tvm::optimize
