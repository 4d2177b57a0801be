#include <algorithm>

#include "optimize/rewriter.h"
#include "optimize/rewrites.h"

namespace tvm::optimize {

using graph::Value;

graph::Function SplitConcats(const graph::Function& function, size_t most_inputs) {
  auto split = [&](Rewriter& rewriter, const graph::Node& node) -> std::optional<Value> {
    if (node.op->name != "concat" || node.inputs.size() <= most_inputs) return std::nullopt;
    auto join = [&](const std::vector<Value>& pieces) {
      return pieces.size() == 1 ? pieces[0] : rewriter.Emit("concat", pieces, node.attributes);
    };
    std::vector<Value> pieces = node.inputs;
    while (pieces.size() > most_inputs) {
      std::vector<Value> joined;
      for (auto first = pieces.begin(); first != pieces.end();) {
        auto end = first + std::min<std::ptrdiff_t>(pieces.end() - first, most_inputs);
        joined.push_back(join({first, end}));
        first = end;
      }
      pieces = std::move(joined);
    }
    // A long sum of symbolic lengths may be written otherwise when it is taken in parts.
    return rewriter.Emit("reshape", {join(pieces)}, {{"shape", node.outputs[0].shape()}});
  };
  return Rewriter::Apply(function, split);
}

}  // namespace tvm::optimize
