#include <algorithm>
#include <cmath>

#include "optimize/rewriter.h"
#include "optimize/rewrites.h"
#include "tir/op.h"

namespace tvm::optimize {
namespace {

using graph::Node;
using graph::ScalarValue;
using graph::Value;

/// Each product rounds, so higher powers would drift from `pow` by more than two ulps.
constexpr int kHighestExpandedPower = 4;

/// Whether adding `sign * value` changes nothing. Of the two float zeros only the negative one
/// does so, because -0 + 0 is +0.
bool AddsNothing(const Value& value, double sign) {
  std::optional<double> number = ScalarValue(value);
  return number == 0 && (!value.dtype().is_floating() || std::signbit(sign * *number));
}

bool AllAre(const graph::Exprs& exprs, int64_t value) {
  return std::all_of(exprs.begin(), exprs.end(),
                     [&](const tir::Expr& expr) { return tir::IsInt(expr, value); });
}

/// The operand that the node returns as it is, provided that their types agree.
std::optional<Value> PassedThrough(const Node& node) {
  const std::string& op = node.op->name;
  const std::vector<Value>& in = node.inputs;
  if (op == "cast" || op == "broadcast_to" || (op == "concat" && in.size() == 1)) return in[0];
  if (op == "slice" && AllAre(node.attributes.Get<graph::Exprs>("begins"), 0) &&
      AllAre(node.attributes.Get<graph::Exprs>("steps"), 1)) {
    return in[0];
  }
  if (op == "multiply" && ScalarValue(in[0]) == 1) return in[1];
  if ((op == "multiply" || op == "divide" || op == "power") && ScalarValue(in[1]) == 1)
    return in[0];
  if (op == "add" && AddsNothing(in[0], +1)) return in[1];
  if (op == "add" && AddsNothing(in[1], +1)) return in[0];
  if (op == "subtract" && AddsNothing(in[1], -1)) return in[0];
  return std::nullopt;
}

std::optional<Value> ExpandPower(Rewriter& graph, const Node& node) {
  const Value& base = node.inputs[0];
  std::optional<double> exponent = ScalarValue(node.inputs[1]);
  if (!exponent || *exponent != std::floor(*exponent) || *exponent < 2 ||
      *exponent > kHighestExpandedPower || !SameType(base, node.outputs[0])) {
    return std::nullopt;
  }
  Value product = base;
  for (int power = 2; power <= *exponent; ++power)
    product = graph.Emit("multiply", {product, base});
  return product;
}

bool IsAllTrue(const Value& value) {
  if (!value.is_constant() || !value->constant->data || !value.dtype().is_bool()) return false;
  const std::byte* data = value->constant->data.get();
  const std::byte* end = data + tir::AsInt(tir::Product(value.shape())).value();
  return std::find(data, end, std::byte{0}) == end;
}

/// Exporters expand a padding mask by joining it with a column that is all true.
std::optional<Value> DropTrueOperand(Rewriter& graph, const Node& node) {
  for (int side : {0, 1}) {
    if (!IsAllTrue(node.inputs[side])) continue;
    return graph.Emit("broadcast_to", {node.inputs[1 - side]},
                      {{"shape", node.outputs[0].shape()}});
  }
  return std::nullopt;
}

std::optional<Value> Simplify(Rewriter& graph, const Node& node) {
  std::optional<Value> operand = PassedThrough(node);
  if (operand && SameType(*operand, node.outputs[0])) return operand;
  if (node.op->name == "and") return DropTrueOperand(graph, node);
  return node.op->name == "power" ? ExpandPower(graph, node) : std::nullopt;
}

}  // namespace

graph::Function SimplifyArithmetic(const graph::Function& function) {
  return Rewriter::Apply(function, Simplify);
}

}  // namespace tvm::optimize
