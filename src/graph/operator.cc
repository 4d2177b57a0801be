#include "graph/operator.h"

#include "arith/analyzer.h"
#include "graph/builder.h"
#include "graph/limits.h"
#include "tir/op.h"

namespace tvm::graph {
namespace {

te::Shape Simplified(const te::Shape& shape) {
  te::Shape simplified;
  for (const tir::Expr& extent : shape) simplified.push_back(arith::Simplify(extent));
  CheckLimits(simplified);
  return simplified;
}

te::Tensor DefineFromElements(Operands& operands) {
  const Exprs& elements = operands.attributes.Get<Exprs>("elements");
  const Ints& extents = operands.attributes.Get<Ints>("shape");
  const DataType dtype = operands.attributes.Get<DataType>("dtype");
  const te::Shape shape(extents.begin(), extents.end());
  return operands.Compute("from_elements", shape, [&](const te::Indices& indices) {
    const tir::Expr position = tir::Flatten(indices, shape);
    tir::Expr value = tir::CastTo(dtype, elements.back());
    for (int64_t i = std::ssize(elements) - 2; i >= 0; --i)
      value = tir::MakeSelect(tir::Equal(position, i), tir::CastTo(dtype, elements[i]), value);
    return value;
  });
}

}  // namespace

const Operator kFromElements{.name = "from_elements", .define = DefineFromElements};

Operands::Operands(const std::vector<Value>& values, const Attributes& attributes, Builder& builder)
    : attributes(attributes), builder_(builder) {
  for (const Value& value : values)
    inputs.push_back(
        Placeholder("x" + std::to_string(inputs.size()), value.dtype(), value.shape()));
}

void Operands::Require(const tir::Expr& condition, const std::string& message,
                       const Exprs& values) {
  builder_.Require(condition, message, values);
}

te::Tensor Operands::Compute(std::string name, const te::Shape& shape, const Element& element) {
  return DefinitionBuilder::Compute(std::move(name), Simplified(shape), element);
}

te::Tensor Operands::Reduce(std::string name, tir::BinaryOp reducer, const te::Shape& shape,
                            const te::Shape& reduction_extents, const Term& term) {
  return DefinitionBuilder::Reduce(std::move(name), reducer, Simplified(shape),
                                   Simplified(reduction_extents), term);
}

const te::Tensor& Operands::input(size_t index) const {
  if (index >= inputs.size())
    throw InvalidInput("it needs at least ", index + 1, " inputs, but has ", inputs.size());
  return inputs[index];
}

}  // namespace tvm::graph
