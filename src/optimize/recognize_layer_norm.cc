#include <algorithm>

#include "optimize/pattern.h"
#include "optimize/rewrites.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::optimize {
namespace {

using graph::Exprs;
using graph::Ints;
using graph::Node;
using graph::Value;
using namespace pattern;

/// x / sqrt(mean(x^2) + epsilon).
Pattern OverRootMeanSquare(const Pattern& x) {
  Pattern variance = Named("variance", Op("mean", {Op("multiply", {x, x})}));
  Pattern padded = variance + Scalar("epsilon");
  Pattern deviation = Op("sqrt", {padded});
  Pattern inverse = AnyOf(
      {Number(1) / deviation, Op("reciprocal", {deviation}), Op("power", {padded, Number(-0.5)})});
  return AnyOf({x / deviation, x * inverse});
}

/// The first axis of a mean that is taken over all the axes from there on, and keeps them.
std::optional<int> FirstReducedAxis(const Node& mean) {
  const Ints& axes = mean.attributes.Get<Ints>("axes");
  const int rank = mean.inputs[0].rank();
  const int first = rank - static_cast<int>(axes.size());
  if (axes.empty() || *std::min_element(axes.begin(), axes.end()) != first ||
      mean.outputs[0].rank() != rank) {
    return std::nullopt;
  }
  return first;
}

/// Whether the value has this shape, but for leading dimensions of 1.
bool HasShape(const Value& value, const Exprs& shape) {
  if (value.rank() < static_cast<int>(shape.size())) return false;
  Exprs padded(value.rank() - shape.size(), 1);
  padded.insert(padded.end(), shape.begin(), shape.end());
  return tir::StructuralEqual(value.shape(), padded);
}

std::optional<Value> Recognize(const Pattern& form, Rewriter& graph, const Value& result) {
  std::optional<Match> found = form.Find(graph, result);
  if (!found) return std::nullopt;
  const Match& match = *found;
  const Value& x = match["x"];
  const bool is_centered = match.Has("mean");
  std::optional<int> axis = FirstReducedAxis(*graph.Producer(match["variance"]));
  if (!axis || (is_centered && axis != FirstReducedAxis(*graph.Producer(match["mean"]))) ||
      !x.dtype().is_floating() || !SameType(x, result)) {
    return std::nullopt;
  }
  const Exprs shape = Dimensions(x, *axis, x.rank());
  for (const char* name : {"scale", "bias"}) {
    if (match.Has(name) && !HasShape(match[name], shape)) return std::nullopt;
  }

  graph.InheritSources(match.nodes);
  auto operand = [&](const char* name, double neutral) {
    return match.Has(name) ? graph.Emit("reshape", {match[name]}, {{"shape", shape}})
                           : graph.Emit("broadcast_to", {graph::ScalarConstant(x.dtype(), neutral)},
                                        {{"shape", shape}});
  };
  std::vector<Value> inputs{x, operand("scale", 1)};
  if (is_centered) inputs.push_back(operand("bias", -0.0));
  return graph.Emit(is_centered ? "layer_norm" : "rms_norm", inputs,
                    {{"axis", int64_t{*axis}}, {"epsilon", match.Number("epsilon")}});
}

/// The longest form must come first, since the shorter ones are parts of it.
graph::Function RecognizeEach(graph::Function function, const std::vector<Pattern>& forms) {
  for (const Pattern& form : forms) {
    function = RemoveDeadCode(Rewriter::Apply(function, [&](Rewriter& graph, const Node& node) {
      return Recognize(form, graph, node.outputs[0]);
    }));
  }
  return function;
}

}  // namespace

graph::Function RecognizeLayerNorm(const graph::Function& function) {
  const Pattern x = Any("x");
  const Pattern standardized =
      OverRootMeanSquare(Named("centered", x - Named("mean", Op("mean", {x}))));
  const Pattern scaled = standardized * Any("scale");
  return RecognizeEach(function, {scaled + Any("bias"), scaled, standardized});
}

graph::Function RecognizeRmsNorm(const graph::Function& function) {
  const Pattern normalized = OverRootMeanSquare(Any("x"));
  return RecognizeEach(function, {normalized * Any("scale"), normalized});
}

}  // namespace tvm::optimize
