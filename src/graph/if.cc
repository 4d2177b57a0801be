#include <utility>

#include "graph/control_flow.h"
#include "graph/nesting.h"
#include "graph/structural.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::graph {
namespace {

TensorType MergedType(const TensorType& a, const TensorType& b, size_t number) {
  if (a.dtype != b.dtype || a.rank() != b.rank()) {
    throw Unsupported("the branches must agree on the dtype and rank of result ", number,
                      ", but give ", a, " and ", b);
  }
  TensorType merged = a;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (!tir::StructuralEqual(a.shape[axis], b.shape[axis]))
      merged.shape[axis] = tir::Var::Size(Text("branch_", number, "_", axis));
  }
  return merged;
}

void CheckCondition(const Builder& builder, const Value& condition) {
  Explaining(builder, kIf, [&] {
    if (!condition.dtype().is_bool() || !tir::IsInt(tir::Product(condition.shape()), 1))
      throw InvalidInput("the condition must be one bool, but is ", condition->type);
  });
}

}  // namespace

std::vector<Value> EmitIf(Builder& builder, const Value& condition, const Branch& then_case,
                          const Branch& else_case) {
  CheckCondition(builder, condition);
  if (condition->elements) {
    if (const std::optional<int64_t> known = tir::AsInt(condition->elements->at(0)))
      return *known ? then_case(builder) : else_case(builder);
  }
  Region first = NestedRegion(builder, then_case);
  return EmitIf(builder, condition, std::move(first), NestedRegion(builder, else_case));
}

std::vector<Value> EmitIf(Builder& builder, const Value& condition, Region then_case,
                          Region else_case) {
  CheckCondition(builder, condition);
  Node node{&kIf, {}, {condition}, {}, {}, builder.sources()};
  node.regions.push_back(std::move(then_case));
  node.regions.push_back(std::move(else_case));
  const std::vector<Value>& first = node.regions[0].results;
  const std::vector<Value>& second = node.regions[1].results;
  Exprs symbols;
  Explaining(builder, kIf, [&] {
    if (first.size() != second.size())
      throw InvalidInput("the branches give ", first.size(), " and ", second.size(), " results");
    for (size_t i = 0; i < first.size(); ++i) {
      const TensorType type = MergedType(first[i]->type, second[i]->type, i);
      for (int axis = 0; axis < type.rank(); ++axis)
        if (!type.shape[axis].same_as(first[i].shape()[axis])) symbols.push_back(type.shape[axis]);
      node.outputs.push_back(ValueNode{"if", type});
    }
  });
  node.attributes.entries["symbols"] = symbols;
  return AppendWithCaptures(builder, std::move(node));
}

}  // namespace tvm::graph
