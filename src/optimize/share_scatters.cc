#include "graph/builder.h"
#include "ops/ops.h"
#include "optimize/rewrites.h"

namespace tvm::optimize {

graph::Function ShareScatters(const graph::Function& function) {
  const auto share = [](graph::Builder& builder,
                        const graph::Node& node) -> std::optional<std::vector<graph::Value>> {
    if (node.op->name != "scatter") return std::nullopt;
    return builder.EmitAll(ops::Get("shared_scatter"), node.inputs, node.attributes);
  };
  graph::Function result = function;
  result.body = graph::Rewrite(function.body, share);
  return result;
}

}  // namespace tvm::optimize
