#include "ops/definition_at.h"

#include "arith/index_mirror.h"
#include "graph/builder.h"
#include "ops/operands.h"
#include "ops/ops.h"

namespace tvm::ops {

AppliedOperator DefinitionAt(std::string_view name, const std::vector<tir::Buffer>& inputs,
                             Attributes attributes) {
  const Operator& op = Get(name);
  if (!op.define) throw InternalError(name, " is not a compute definition");
  arith::IndexMirror mirror;
  for (const Tensor& input : inputs) {
    for (const Expr& extent : input->shape) mirror.DeclareSize(extent);
  }
  const auto widen = [&](Exprs sizes) {
    for (Expr& size : sizes) size = mirror.Widen(size);
    return sizes;
  };
  for (auto& [key, attribute] : attributes.entries) {
    if (const auto* sizes = std::get_if<Exprs>(&attribute)) attribute = widen(*sizes);
  }
  graph::Builder builder;
  std::vector<graph::Value> values;
  for (const Tensor& input : inputs)
    values.push_back(builder.Parameter(input->name, {input->dtype, widen(input->shape)}));

  Operands operands(values, attributes, builder);
  Tensor result = op.define(operands);
  if (operands.Finish({result}).stages.empty())
    result = operands.Compute(op.name, result->shape, result);

  AppliedOperator applied{operands.Finish({result})};
  for (te::Stage& stage : applied.definition.stages) {
    arith::Analyzer analyzer;
    te::BindAxes(stage, analyzer);
    stage.value = mirror.Restore(te::ExpandPadding(stage.value, analyzer));
    for (te::Axis& axis : stage.reduction_axes) axis.extent = mirror.Narrow(axis.extent);
    Shape& shape = applied.shapes.emplace_back(stage.output->shape);
    for (Expr& extent : shape) extent = mirror.Narrow(extent);
  }
  for (const graph::Node& node : builder.Finish({}).nodes) {
    tir::Assert check{{},
                      mirror.Restore(node.attributes.Get<Exprs>("condition").at(0)),
                      Text(name, ": ", node.attributes.Get<std::string>("message")),
                      node.attributes.Get<Exprs>("values")};
    for (Expr& value : check.values) value = mirror.Restore(value);
    applied.checks.push_back(std::move(check));
  }
  return applied;
}

}  // namespace tvm::ops
