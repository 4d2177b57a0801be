#include "kernels/gpu/stages.h"

#include "tir/op.h"

namespace tvm::kernels::gpu {

using tir::Expr;

namespace {

using Element = std::function<Expr(const std::vector<Expr>& indices)>;

/// Removes stage number `index`, whose readers get `element` in its place.
void Replace(std::vector<te::Stage>& stages, size_t index, const Element& element) {
  tir::Buffer tensor = stages[index].output;
  stages.erase(stages.begin() + static_cast<std::ptrdiff_t>(index));
  for (te::Stage& stage : stages) {
    stage.value = tir::RewriteExprs(stage.value, [&](const Expr& expr) {
      const auto* load = expr.As<tir::Load>();
      return load != nullptr && load->buffer.same_as(tensor) ? element(load->indices) : expr;
    });
  }
}

}  // namespace

Computation WithStagesInlined(Computation computation) {
  for (size_t index = computation.stages.size() - 1; index-- > 0;) {
    te::Stage stage = computation.stages[index];
    if (stage.reducer) continue;
    Replace(computation.stages, index,
            [&](const std::vector<Expr>& indices) { return te::ValueAt(stage, indices); });
  }
  return computation;
}

Computation DetachFirstStage(Computation& computation) {
  te::Stage first = computation.stages.front();
  const tir::Buffer& tensor = first.output;
  tir::Buffer storage(tensor->name, tensor->dtype, {arith::Simplify(tir::Product(tensor->shape))});
  te::Stage copy{{"result", tensor->dtype, tensor->shape}, {}, {}};
  for (const tir::Var& axis : first.axes) copy.axes.emplace_back(axis->name);
  std::vector<Expr> point(copy.axes.begin(), copy.axes.end());
  copy.value = tensor(point);
  Computation detached = Simplified(
      {computation.inputs, {first, copy}, storage, {tir::Flatten(point, tensor->shape)}});

  Replace(computation.stages, 0, [&](const std::vector<Expr>& indices) {
    return storage({tir::Flatten(indices, tensor->shape)});
  });
  computation.inputs.push_back({storage});
  computation = Simplified(computation);
  return detached;
}

}  // namespace tvm::kernels::gpu
