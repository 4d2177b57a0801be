#include "optimize/rewrite_fixture.h"

#include <numeric>

#include "graph/structural.h"
#include "ops/ops.h"
#include "optimize/rewrites.h"
#include "tir/op.h"

namespace tvm::optimize {

Value GraphSketch::Input(Exprs shape, DataType dtype) {
  return builder.Parameter("input", {dtype, std::move(shape)});
}

Value GraphSketch::Weight(const Ints& shape) {
  Exprs dimensions(shape.begin(), shape.end());
  auto elements = std::make_shared<std::vector<float>>(*tir::AsInt(tir::Product(dimensions)));
  std::iota(elements->begin(), elements->end(), 2.0f);
  return graph::MakeConstant("weight", {DataType::Float(32), dimensions},
                             {elements, reinterpret_cast<const std::byte*>(elements->data())});
}

Value GraphSketch::Number(double value, DataType dtype) {
  return graph::ScalarConstant(dtype, value);
}

Value GraphSketch::Emit(std::string_view op, std::vector<Value> inputs,
                        graph::Attributes attributes) {
  return builder.Emit(ops::Get(op), std::move(inputs), std::move(attributes));
}

Value GraphSketch::Reshape(const Value& x, const Exprs& shape) {
  return Emit("reshape", {x}, {{"shape", shape}});
}

Value GraphSketch::Transpose(const Value& x, const Ints& axes) {
  return Emit("transpose", {x}, {{"axes", axes}});
}

graph::Function GraphSketch::Simplified(std::vector<Value> results) const {
  graph::Function function = {graph::Builder(builder).Finish(std::move(results)), {}, {}};
  for (size_t i = 0; i < function.body.params.size(); ++i) {
    function.input_names.push_back(Text("input", i));
  }
  for (size_t i = 0; i < function.body.results.size(); ++i) {
    function.output_names.push_back(Text("output", i));
  }
  graph::Verify(function);
  function = SimplifyGraph(function, strict_math);
  graph::Verify(function);
  return function;
}

std::string GraphSketch::SimplifiedOperators(std::vector<Value> results) const {
  return Operators(Simplified(std::move(results)).body);
}

std::string Operators(const graph::Region& region) {
  std::vector<std::string> names;
  for (const graph::Node& node : region.nodes) {
    if (node.op != &graph::kCheck) names.push_back(node.op->name);
  }
  return Join(names, " ");
}

}  // namespace tvm::optimize
