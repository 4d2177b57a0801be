#include <algorithm>

#include "graph/builder.h"
#include "support/interrupt.h"

namespace tvm::graph {
namespace {

/// Whether the operator has to see its new inputs: to infer other types, or to fold.
bool MustEmitAgain(const Node& old_node, const Node& node) {
  if (!node.op->define && !node.op->procedure) return false;
  bool changed = false;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i].same_as(old_node.inputs[i])) continue;
    if (!SameLogicalType(node.inputs[i]->type, old_node.inputs[i]->type)) return true;
    changed = true;
  }
  return changed && std::all_of(node.inputs.begin(), node.inputs.end(),
                                [](const Value& input) { return input.is_constant(); });
}

}  // namespace

Region Rewrite(const Region& region, const NodeRewriter& rewrite) {
  Builder builder;
  ir::IdentityMap<Value, Value> replacements;
  const auto replace = [&](std::vector<Value>& values) {
    for (Value& value : values)
      if (auto entry = replacements.find(value); entry != replacements.end()) value = entry->second;
  };

  for (const Node& old_node : region.nodes) {
    CheckInterrupt();
    Node node = old_node;
    replace(node.inputs);
    for (Region& nested : node.regions) nested = Rewrite(nested, rewrite);
    builder.SetSources(node.sources);

    std::optional<std::vector<Value>> outputs = rewrite(builder, node);
    if (!outputs && MustEmitAgain(old_node, node))
      outputs = builder.EmitAll(*node.op, node.inputs, node.attributes);
    if (!outputs) {
      builder.Append(std::move(node));
      continue;
    }
    if (outputs->size() != node.outputs.size())
      throw InternalError("a rewrite changed how many outputs ", node.op->name, " has");
    for (size_t i = 0; i < outputs->size(); ++i) replacements[node.outputs[i]] = (*outputs)[i];
  }

  std::vector<Value> results = region.results;
  replace(results);
  Region rewritten = builder.Finish(std::move(results));
  rewritten.params = region.params;
  return rewritten;
}

}  // namespace tvm::graph
