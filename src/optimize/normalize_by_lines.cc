#include "graph/constant.h"
#include "graph/operator.h"
#include "optimize/rewriter.h"
#include "optimize/rewrites.h"
#include "tir/op.h"

namespace tvm::optimize {
namespace {

using graph::Exprs;
using graph::Ints;
using graph::Node;
using graph::Value;

/// Images [batch, channel, ..., line, pixel], whose channels are normalized in groups.
struct GroupedImages {
  Value images;
  int64_t groups;
  int64_t members;
};

/// What the operand of a layer norm from axis 2 on stands for.
std::optional<GroupedImages> FindImages(const Rewriter& graph, const Value& operand) {
  const Node* producer = graph.Producer(operand);
  const Value& x =
      producer != nullptr && producer->op->only_reshapes ? producer->inputs[0] : operand;
  if (x.rank() < 4 || x.dtype() != DataType::Float(32) ||
      !arith::CanProveEqual(x.shape()[0], operand.shape()[0]))
    return std::nullopt;
  const int64_t channels = tir::AsInt(x.shape()[1]).value_or(0);
  const int64_t groups = tir::AsInt(operand.shape()[1]).value_or(0);
  if (groups == 0 || channels == 0 || channels % groups != 0) return std::nullopt;
  return GroupedImages{x, groups, channels / groups};
}

/// The shape [groups or 1, members or 1, 1] of a scale or bias that is the same for every pixel.
std::optional<Exprs> PerChannelShape(const Value& parameter, const Value& operand,
                                     int64_t members) {
  if (parameter.dtype() != operand.dtype()) return std::nullopt;
  Exprs shape{1, 1, 1};
  for (int dim = 0; dim < parameter.rank(); ++dim) {
    const tir::Expr& extent = parameter.shape()[dim];
    const int axis = dim + operand.rank() - parameter.rank();
    if (tir::IsInt(extent, 1)) continue;
    if (!tir::AsInt(extent) || (axis != 1 && !(axis == 2 && tir::IsInt(extent, members))))
      return std::nullopt;
    shape[axis - 1] = extent;
  }
  return shape;
}

/// Whether a convolution computes the value, or all but some arithmetic on each element.
bool FollowsConvolution(const Rewriter& graph, Value value) {
  constexpr int kLongestEpilogue = 4;
  for (int steps = 0; steps <= kLongestEpilogue; ++steps) {
    const Node* producer = graph.Producer(value);
    if (producer == nullptr || producer->inputs.empty()) return false;
    if (producer->op->name == "conv") return true;
    value = producer->inputs[0];
  }
  return false;
}

std::optional<Value> Rewrite(Rewriter& graph, const Node& node) {
  if (node.op->name != "layer_norm" || node.attributes.Get<int64_t>("axis") != 2)
    return std::nullopt;
  const Value& operand = node.inputs[0];
  std::optional<GroupedImages> found = FindImages(graph, operand);
  if (!found || !FollowsConvolution(graph, found->images)) return std::nullopt;
  std::optional<Exprs> scale_shape = PerChannelShape(node.inputs[1], operand, found->members);
  std::optional<Exprs> bias_shape = PerChannelShape(node.inputs[2], operand, found->members);
  if (!scale_shape || !bias_shape) return std::nullopt;

  const Value& x = found->images;
  const tir::Expr& batch = x.shape()[0];
  auto reshape = [&](const Value& value, const Exprs& shape) {
    return graph.Emit("reshape", {value}, {{"shape", shape}});
  };
  auto mean = [&](const Value& value, const Ints& axes) {
    return graph.Emit("mean", {value}, {{"axes", axes}, {"keepdims", int64_t{1}}});
  };
  auto squared_distance = [&](const Value& a, const Value& b) {
    Value distance = graph.Emit("subtract", {a, b});
    return graph.Emit("multiply", {distance, distance});
  };
  auto grouped = [&](const Value& of_lines) {
    return reshape(of_lines, {batch, found->groups, found->members,
                              tir::Product(Dimensions(x, 2, x.rank() - 1))});
  };
  auto of_channels = [&](const Value& of_groups) {
    Exprs shape(x.rank(), 1);
    std::copy_n(x.shape().begin(), 2, shape.begin());
    return reshape(graph.Emit("broadcast_to", {of_groups},
                              {{"shape", Exprs{batch, found->groups, found->members, 1}}}),
                   shape);
  };

  // A group's variance is the mean of its lines' variances, plus the variance of their means.
  const Value line_means = mean(x, {x.rank() - 1});
  const Value line_variances = mean(squared_distance(x, line_means), {x.rank() - 1});
  const Value means = mean(grouped(line_means), {2, 3});
  const Value variances = mean(
      graph.Emit("add", {grouped(line_variances), squared_distance(grouped(line_means), means)}),
      {2, 3});
  const Value epsilon = graph::ScalarConstant(x.dtype(), node.attributes.Get<double>("epsilon"));
  const Value factors =
      graph.Emit("divide", {reshape(node.inputs[1], *scale_shape),
                            graph.Emit("sqrt", {graph.Emit("add", {variances, epsilon})})});
  const Value scaled = graph.Emit(
      "multiply", {graph.Emit("subtract", {x, of_channels(means)}), of_channels(factors)});
  return reshape(graph.Emit("add", {scaled, of_channels(reshape(node.inputs[2], *bias_shape))}),
                 operand.shape());
}

}  // namespace

graph::Function NormalizeByLines(const graph::Function& function) {
  bool has_changed = false;
  graph::Function result = Rewriter::Apply(function, [&](Rewriter& graph, const Node& node) {
    std::optional<Value> rewritten = Rewrite(graph, node);
    has_changed |= rewritten.has_value();
    return rewritten;
  });
  if (!has_changed) return function;
  return RemoveDeadCode(
      SimplifyReshapes(RemoveDeadCode(SimplifyArithmetic(RemoveDeadCode(result)))));
}

}  // namespace tvm::optimize
