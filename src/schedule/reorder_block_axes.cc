// reorder_block_iter_var("B", [1, 0])
//
//   vi, vj = T.axis.remap("SS", [i, j])        vj, vi = T.axis.remap("SS", [j, i])

#include <algorithm>
#include <numeric>

#include "schedule/step.h"

namespace tvm::schedule {

using namespace tir;

void ReorderBlockAxes(PrimFunc& func, const BlockRef& name, const std::vector<int64_t>& order) {
  Step step("reorder_block_iter_var", name);
  const Path path = step.Find(func->body, name);
  const std::vector<IterVar>& axes = path.back().As<Block>()->iters;
  std::vector<int64_t> positions(axes.size());
  std::iota(positions.begin(), positions.end(), 0);
  if (!std::ranges::is_permutation(order, positions)) {
    step.Refuse(ListText(order), " is not an order of ", ListText(positions), ".");
  }
  Block block = *path.back().As<Block>();
  for (size_t axis = 0; axis < axes.size(); ++axis) block.iters[axis] = axes[order[axis]];
  func = func.WithBody(Replace(path, block));
}

}  // namespace tvm::schedule
