#include "optimize/pattern.h"
#include "optimize/rewrites.h"

namespace tvm::optimize {
namespace {

using graph::Ints;
using graph::Node;
using graph::Value;
using namespace pattern;

/// (x - max x) - log(sum(exp(x - max x))).
Pattern LogSoftmax() {
  Pattern x = Any("x");
  Pattern shifted = Named("shifted", x - Named("max", Op("max", {x})));
  return shifted - Op("log", {Named("sum", Op("sum", {Op("exp", {shifted})}))});
}

/// The axis of a reduction that has only one, and keeps it.
std::optional<int64_t> OnlyAxis(const Node& reduction) {
  const Ints& axes = reduction.attributes.Get<Ints>("axes");
  const bool keeps_it = reduction.outputs[0].rank() == reduction.inputs[0].rank();
  return axes.size() == 1 && keeps_it ? std::optional(axes[0]) : std::nullopt;
}

std::optional<Value> Recognize(Rewriter& graph, const Node& node) {
  static const Pattern kLogSoftmax = LogSoftmax();
  const std::optional<Match> match = kLogSoftmax.Find(graph, node.outputs[0]);
  if (!match || !SameType((*match)["x"], node.outputs[0])) return std::nullopt;
  const std::optional<int64_t> axis = OnlyAxis(*graph.Producer((*match)["max"]));
  if (!axis || axis != OnlyAxis(*graph.Producer((*match)["sum"]))) return std::nullopt;
  graph.InheritSources(match->nodes);
  return graph.Emit("log_softmax", {(*match)["x"]}, {{"axis", *axis}});
}

}  // namespace

graph::Function RecognizeLogSoftmax(const graph::Function& function) {
  return Rewriter::Apply(function, Recognize);
}

}  // namespace tvm::optimize
