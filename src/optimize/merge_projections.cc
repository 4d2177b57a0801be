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

/// An operand of attention that is a linear layer's output, cut into heads and transposed.
struct Projection {
  size_t operand;
  Match match;
  Ints axes;

  const Value& x() const { return match["x"]; }
  const Value& weight() const { return match["weight"]; }
  const tir::Expr& heads() const { return match["split"].shape()[x().rank() - 1]; }
  const tir::Expr& head_width() const { return match["split"].shape().back(); }

  bool MergesWith(const Projection& other) const {
    return x().same_as(other.x()) && axes == other.axes &&
           tir::StructuralEqual(head_width(), other.head_width());
  }
};

std::optional<Projection> FindProjection(const Rewriter& graph, const Node& attention,
                                         size_t operand) {
  static const Pattern kProduct = Op("matmul", {Any("x"), Constant("weight")});
  static const Pattern kHeads =
      Op("transpose",
         {Named("split", Op("reshape", {AnyOf({kProduct, kProduct + Constant("bias")})}))});
  const Value& heads = attention.inputs[operand];
  std::optional<Match> found = kHeads.Find(graph, heads);
  if (!found) return std::nullopt;
  const Match& match = *found;
  const Value& weight = match["weight"];
  const int row_axes = match["x"].rank() - 1;
  const Exprs columns{weight.shape().back()};
  // A weight that other layers share would be stored once more for each.
  if (weight.rank() != 2 || graph.Uses(heads) != 1 || graph.Uses(weight) != 1 ||
      heads.rank() != row_axes + 2 ||
      !tir::StructuralEqual(Dimensions(match["split"], 0, row_axes),
                            Dimensions(match["x"], 0, row_axes)) ||
      !tir::StructuralEqual(Exprs{tir::Product(Dimensions(match["split"], row_axes, row_axes + 2))},
                            columns) ||
      (match.Has("bias") && !tir::StructuralEqual(match["bias"].shape(), columns))) {
    return std::nullopt;
  }
  return Projection{operand, match, graph.Producer(heads)->attributes.Get<Ints>("axes")};
}

Value BiasOf(Rewriter& graph, const Projection& projection) {
  if (projection.match.Has("bias")) return projection.match["bias"];
  return graph.Emit("broadcast_to", {graph::ScalarConstant(projection.weight().dtype(), 0)},
                    {{"shape", Dimensions(projection.weight(), 1, 2)}});
}

/// One layer with the heads of all.
Value EmitMerged(Rewriter& graph, const std::vector<Projection>& projections) {
  const Projection& first = projections.front();
  std::vector<Value> weights;
  std::vector<Value> biases;
  tir::Expr heads = 0;
  bool has_bias = false;
  for (const Projection& projection : projections) {
    graph.InheritSources(projection.match.nodes);
    weights.push_back(projection.weight());
    biases.push_back(BiasOf(graph, projection));
    heads = heads + projection.heads();
    has_bias |= projection.match.Has("bias");
  }
  Value y =
      graph.Emit("matmul", {first.x(), graph.Emit("concat", weights, {{"axis", int64_t{1}}})});
  if (has_bias) y = graph.Emit("add", {y, graph.Emit("concat", biases, {{"axis", int64_t{0}}})});
  Exprs shape = Dimensions(y, 0, y.rank() - 1);
  shape.insert(shape.end(), {heads, first.head_width()});
  y = graph.Emit("reshape", {y}, {{"shape", shape}});
  return graph.Emit("transpose", {y}, {{"axes", first.axes}});
}

std::optional<Value> Merge(Rewriter& graph, const Node& node) {
  if (node.op->name != "attention") return std::nullopt;
  std::vector<Projection> projections;
  for (size_t operand = 0; operand < 3; ++operand) {
    if (auto projection = FindProjection(graph, node, operand)) projections.push_back(*projection);
  }
  std::erase_if(projections, [all = projections](const Projection& each) {
    return std::none_of(all.begin(), all.end(), [&](const Projection& other) {
      return other.operand != each.operand && other.MergesWith(each);
    });
  });
  if (projections.empty()) return std::nullopt;

  const Value merged = graph.WithOwnSources([&] { return EmitMerged(graph, projections); });
  const Projection& last = projections.back();
  const auto axis =
      std::find(last.axes.begin(), last.axes.end(), last.x().rank() - 1) - last.axes.begin();
  std::vector<Value> operands = node.inputs;
  Exprs begins(merged.rank(), 0);
  for (const Projection& projection : projections) {
    Value& operand = operands[projection.operand];
    operand = graph.Emit(
        "slice", {merged},
        {{"begins", begins}, {"extents", operand.shape()}, {"steps", Exprs(merged.rank(), 1)}});
    begins[axis] = begins[axis] + projection.heads();
  }
  return graph.Emit("attention", operands, node.attributes);
}

}  // namespace

graph::Function MergeProjections(const graph::Function& function) {
  return Rewriter::Apply(function, Merge);
}

}  // namespace tvm::optimize
