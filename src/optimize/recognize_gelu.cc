#include <cmath>
#include <numbers>

#include "optimize/pattern.h"
#include "optimize/rewrites.h"

namespace tvm::optimize {
namespace {

using graph::Node;
using graph::Value;
using namespace pattern;

/// The weight of the cubic term in Hendrycks and Gimpel's approximation.
constexpr double kCubic = 0.044715;

/// x/2 (1 + erf(x / sqrt 2)), or x/2 (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))).
Pattern Gelu() {
  const double slope = std::sqrt(2 / std::numbers::pi);
  Pattern x = Any("x");
  Pattern erf = Op("erf", {Product(1 / std::numbers::sqrt2, {x})});
  Pattern cubic = AnyOf({Product(slope, {x + Product(kCubic, {x, x, x})}),
                         Product(slope, {x, Number(1) + Product(kCubic, {x, x})})});
  Pattern tanh = Named("tanh", Op("tanh", {cubic}));
  return Product(0.5, {Number(1) + AnyOf({erf, tanh}), x});
}

std::optional<Value> Recognize(Rewriter& graph, const Node& node) {
  static const Pattern kGelu = Gelu();
  std::optional<Match> match = kGelu.Find(graph, node.outputs[0]);
  if (!match || !SameType((*match)["x"], node.outputs[0])) return std::nullopt;
  graph.InheritSources(match->nodes);
  return graph.Emit("gelu", {(*match)["x"]}, {{"approximate", int64_t{match->Has("tanh")}}});
}

}  // namespace

graph::Function RecognizeGelu(const graph::Function& function) {
  return Rewriter::Apply(function, Recognize);
}

}  // namespace tvm::optimize
