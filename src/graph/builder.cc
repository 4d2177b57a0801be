#include "graph/builder.h"

#include <algorithm>
#include <utility>

#include "arith/analyzer.h"
#include "graph/fold.h"
#include "graph/limits.h"
#include "graph/structural.h"
#include "support/checked.h"
#include "support/interrupt.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::graph {
namespace {

/// A list of sizes or axes is short, and each of its elements may become a variable of the host.
constexpr int64_t kMaxBoundElements = 4096;

std::string Formatted(const std::string& message, const Exprs& values) {
  std::string text;
  size_t start = 0;
  for (const tir::Expr& value : values) {
    const size_t slot = message.find("{}", start);
    if (slot == std::string::npos) break;
    text += Text(message.substr(start, slot - start), arith::Simplify(value));
    start = slot + 2;
  }
  return text + message.substr(start);
}

/// The elements of an integer constant of any size.
Exprs ElementsOfData(const Value& value, int64_t count) {
  Exprs elements;
  const std::shared_ptr<const std::byte>& data = value->constant->data;
  for (int64_t i = 0; i < count; ++i) {
    const std::shared_ptr<const std::byte> element(data, data.get() + i * value.dtype().bytes());
    elements.push_back(MakeConstant("element", {value.dtype(), {}}, element)->elements->at(0));
  }
  return elements;
}

te::Tensor DefineWiden(Operands& operands) {
  const te::Tensor& x = operands.input(0);
  if (x->dtype == tir::kIndexType) return x;
  return operands.Compute("widen", x->shape, [&](const te::Indices& indices) {
    return tir::CastTo(tir::kIndexType, x(indices));
  });
}

const Operator kWiden{.name = "widen", .define = DefineWiden};

}  // namespace

Value Builder::Parameter(std::string name, TensorType type) {
  for (tir::Expr& extent : type.shape) extent = arith::Simplify(extent);
  try {
    CheckLimits(type.shape);
  } catch (const Error& error) {
    throw Explained(error, Text("the input \"", name, "\""));
  }
  return region_.params.emplace_back(ValueNode{std::move(name), std::move(type)});
}

void Builder::SetSources(std::vector<std::string> sources) { sources_ = std::move(sources); }

Error Builder::Explained(const Error& error, const std::string& fallback) const {
  const std::string prefix = (sources_.empty() ? fallback : Join(sources_)) + ": ";
  if (std::string_view(error.what()).starts_with(prefix)) return error;
  return {error.kind(), prefix + error.what()};
}

Value Builder::Emit(const Operator& op, std::vector<Value> inputs, Attributes attributes) {
  const std::vector<Value> outputs = EmitAll(op, std::move(inputs), std::move(attributes));
  if (outputs.size() != 1) throw InternalError(op.name, " has ", outputs.size(), " results");
  return outputs[0];
}

std::vector<Value> Builder::EmitAll(const Operator& op, std::vector<Value> inputs,
                                    Attributes attributes) {
  CheckInterrupt();
  try {
    if (op.define) return Define(op, std::move(inputs), std::move(attributes));
    if (op.procedure) return DefineProcedure(op, std::move(inputs), std::move(attributes));
    if (op.compose) return op.compose(*this, inputs, attributes);
  } catch (const Error& error) {
    throw Explained(error, op.name);
  }
  throw InternalError("the structural operator ", op.name, " can only be appended");
}

std::vector<Value> Builder::Define(const Operator& op, std::vector<Value> inputs,
                                   Attributes attributes) {
  Operands operands(inputs, attributes, *this);
  const te::Tensor result = op.define(operands);
  for (size_t i = 0; i < inputs.size(); ++i)
    if (result.same_as(operands.inputs[i])) return {inputs[i]};

  ValueNode output{op.name, {result->dtype, result->shape}};
  if (op.only_reshapes && SameLogicalType(output.type, inputs[0]->type)) return {inputs[0]};
  auto definition = std::make_shared<const te::Definition>(operands.Finish({result}));
  Node node{&op, std::move(attributes), std::move(inputs), {output}, {}, sources_, definition};

  if (std::optional<std::vector<Value>> constants = FoldConstants(node)) return *constants;
  if (std::optional<Exprs> elements = DeriveElements(node)) {
    if (&op != &kFromElements)
      return {FromElements(*elements, result->dtype, StaticShape(result->shape))};
    output.elements = std::move(elements);
    node.outputs = {output};
  }
  return region_.nodes.emplace_back(std::move(node)).outputs;
}

std::vector<Value> Builder::DefineProcedure(const Operator& op, std::vector<Value> inputs,
                                            Attributes attributes) {
  Operands operands(inputs, attributes, *this);
  auto procedure = std::make_shared<const Procedure>(op.procedure(operands));
  Node node{&op, std::move(attributes), std::move(inputs), {}, {}, sources_, nullptr, procedure};
  for (const TensorType& type : procedure->outputs) {
    CheckLimits(type.shape);
    node.outputs.push_back(ValueNode{op.name, type});
  }
  if (std::optional<std::vector<Value>> constants = FoldConstants(node)) return *constants;
  return region_.nodes.emplace_back(std::move(node)).outputs;
}

void Builder::Append(Node node) {
  if (node.op == &kCheck) {
    const tir::Expr& condition = node.attributes.Get<Exprs>("condition").at(0);
    checked_.emplace(tir::StructuralHash(condition), condition);
  }
  region_.nodes.push_back(std::move(node));
}

bool Builder::IsChecked(const tir::Expr& condition) const {
  const auto [first, last] = checked_.equal_range(tir::StructuralHash(condition));
  return std::any_of(first, last, [&](const auto& entry) {
    return tir::StructuralEqual(entry.second, condition);
  });
}

void Builder::Require(const tir::Expr& condition, const std::string& message, const Exprs& values) {
  if (tir::IsInt(condition, 1)) return;
  const tir::Expr simplified = arith::Simplify(condition);
  if (tir::IsInt(simplified, 0)) {
    const Error error = InvalidInput(Formatted(message, values));
    throw sources_.empty() ? error : Explained(error, "");
  }
  if (IsChecked(simplified) || arith::CanProve(simplified)) return;
  least_sizes_.Learn(simplified);
  const Attributes attributes{
      {"condition", Exprs{simplified}}, {"message", message}, {"values", values}};
  Append({&kCheck, attributes, {}, {}, {}, sources_});
}

Exprs Builder::Elements(const Value& value, int64_t min, int64_t max) {
  if (value.dtype().is_floating())
    throw Explained(InvalidInput("expected integers, but got ", value->type), value->name);
  const int64_t count = value->type.is_static() ? CheckedProduct(StaticShape(value.shape())) : -1;
  if (count < 0 || count > kMaxBoundElements) {
    throw Explained(Unsupported("a tensor of sizes or axes must have a small fixed shape, but this "
                                "one is ",
                                value->type),
                    value->name);
  }
  if (count == 0) return {};
  if (value->elements || (value.is_constant() && value->constant->data)) {
    Exprs elements = value->elements ? *value->elements : ElementsOfData(value, count);
    for (tir::Expr& element : elements)
      element = least_sizes_.Decide(tir::CastTo(tir::kIndexType, element));
    return elements;
  }

  const auto [entry, is_new] = bound_elements_.try_emplace(value);
  Exprs& symbols = entry->second;
  if (is_new) {
    for (int64_t i = 0; i < count; ++i)
      symbols.push_back(tir::Var::Size(Text(value->name, "_", i), min, max));
    Append({&kBindSymbols, {{"symbols", symbols}}, {Emit(kWiden, {value})}, {}, {}, sources_});
  }
  for (const tir::Expr& symbol : symbols) {
    Require(symbol >= min && symbol <= max, "the value {} is not between {} and {}",
            {symbol, min, max});
  }
  return min == max ? Exprs(count, min) : symbols;
}

Value Builder::FromElements(const Exprs& elements, DataType dtype, const Ints& shape) {
  if (std::ssize(elements) != CheckedProduct(shape))
    throw InternalError(elements.size(), " elements do not fill the shape ", ListText(shape));
  if (elements.empty()) {
    return MakeConstant("empty", {dtype, Exprs(shape.begin(), shape.end())},
                        std::vector<std::byte>());
  }
  return Emit(kFromElements, {}, {{"elements", elements}, {"dtype", dtype}, {"shape", shape}});
}

Region Builder::Finish(std::vector<Value> results) {
  region_.results = std::move(results);
  checked_.clear();
  least_sizes_ = {};
  bound_elements_.clear();
  return std::exchange(region_, {});
}

}  // namespace tvm::graph
