#include "optimize/use_integer_products.h"

#include <algorithm>

#include "optimize/integer_product.h"
#include "optimize/rewrites.h"

namespace tvm::optimize {
namespace {

using graph::Node;
using graph::Value;

bool HasQuantizedTensors(const graph::Region& region) {
  return std::any_of(region.nodes.begin(), region.nodes.end(), [](const Node& node) {
    return node.op->name == "dequantize" || node.op->name == "remove_zero_point" ||
           std::any_of(node.regions.begin(), node.regions.end(), HasQuantizedTensors);
  });
}

}  // namespace

graph::Function UseIntegerProducts(const graph::Function& function, const target::Target& target) {
  if (target.gpu || !HasQuantizedTensors(function.body)) return function;

  ir::IdentityMap<Value, DataType> stored_as;
  const auto narrow = [&](Rewriter& graph, const Node& node) -> std::optional<Value> {
    const std::optional<IntegerProduct> product = IntegerProduct::Plan(graph, node, target);
    if (!product) return std::nullopt;
    stored_as.try_emplace(product->left().codes, product->left_dtype());
    return product->Emit(graph);
  };
  graph::Function result = RemoveDeadCode(Rewriter::Apply(function, narrow));

  // A residual connection reads what the product reads, so that one form alone is stored.
  const auto share = [&](Rewriter& graph, const Node& node) -> std::optional<Value> {
    if (node.op->name != "dequantize") return std::nullopt;
    const auto stored = stored_as.find(node.inputs[0]);
    if (stored == stored_as.end()) return std::nullopt;
    const std::optional<QuantizedTensor> tensor = AsQuantized(graph, node.outputs[0]);
    if (!tensor) return std::nullopt;
    const Recoded recoded = Recode(graph, *tensor, stored->second);
    return graph.Emit("dequantize", {recoded.codes, tensor->scale, recoded.zero});
  };
  return RemoveDeadCode(RemoveCommonSubexpressions(Rewriter::Apply(result, share)));
}

}  // namespace tvm::optimize
