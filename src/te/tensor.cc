#include "te/tensor.h"

#include <algorithm>

#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::te {
namespace {

std::vector<tir::Var> FreshAxes(const std::string& prefix, size_t count) {
  std::vector<tir::Var> axes;
  for (size_t i = 0; i < count; ++i) axes.emplace_back(prefix + std::to_string(i));
  return axes;
}

}  // namespace

Tensor DefinitionBuilder::Placeholder(std::string name, DataType dtype, Shape shape) {
  return definition_.inputs.emplace_back(std::move(name), dtype, std::move(shape));
}

Tensor DefinitionBuilder::Compute(std::string name, Shape shape, const Element& element) {
  std::vector<tir::Var> axes = FreshAxes("i", shape.size());
  tir::Expr value = element({axes.begin(), axes.end()});
  Tensor output(std::move(name), value.dtype(), std::move(shape));
  definition_.stages.push_back({output, std::move(axes), std::move(value)});
  return output;
}

Tensor DefinitionBuilder::Reduce(std::string name, tir::BinaryOp reducer, Shape shape,
                                 const Shape& reduction_extents, const Term& term) {
  const std::vector<tir::Var> vars = FreshAxes("k", reduction_extents.size());
  Tensor output = Compute(std::move(name), std::move(shape), [&](const Indices& indices) {
    return term(indices, {vars.begin(), vars.end()});
  });
  Stage& stage = definition_.stages.back();
  stage.reducer = reducer;
  for (size_t i = 0; i < vars.size(); ++i) {
    stage.reduction_axes.push_back({vars[i], reduction_extents[i]});
  }
  return output;
}

Definition DefinitionBuilder::Finish(std::vector<Tensor> outputs) const {
  ir::IdentitySet<Tensor> needed(outputs.begin(), outputs.end());
  std::vector<Stage> stages;
  for (auto stage = definition_.stages.rbegin(); stage != definition_.stages.rend(); ++stage) {
    if (!needed.contains(stage->output)) continue;
    tir::VisitExprs(stage->value, [&](const tir::Expr& expr) {
      if (const auto* load = expr.As<tir::Load>()) needed.insert(load->buffer);
    });
    stages.push_back(*stage);
  }
  std::reverse(stages.begin(), stages.end());
  return {definition_.inputs, std::move(stages), std::move(outputs)};
}

tir::Expr LoadOr(const Tensor& tensor, Indices indices, tir::Expr fill) {
  return tir::MakeCall(tir::Intrinsic::kLoadOr, {tensor(std::move(indices)), std::move(fill)});
}

}  // namespace tvm::te
