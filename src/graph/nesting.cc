#include "graph/nesting.h"

#include <algorithm>
#include <utility>

namespace tvm::graph {
namespace {

void ForEachUse(Region& region, const std::function<void(Value&)>& visit) {
  for (Node& node : region.nodes) std::for_each(node.inputs.begin(), node.inputs.end(), visit);
  std::for_each(region.results.begin(), region.results.end(), visit);
}

}  // namespace

Region NestedRegion(const Builder& outer,
                    const std::function<std::vector<Value>(Builder&)>& write) {
  Builder nested;
  nested.SetSources(outer.sources());
  std::vector<Value> results = write(nested);
  return nested.Finish(std::move(results));
}

void Explaining(const Builder& builder, const Operator& op, const std::function<void()>& check) {
  try {
    check();
  } catch (const Error& error) {
    throw builder.Explained(error, op.name);
  }
}

std::vector<Value> AppendWithCaptures(Builder& builder, Node node) {
  std::vector<Value> captures;
  ir::IdentitySet<Value> seen;
  for (Region& region : node.regions) {
    seen.insert(region.params.begin(), region.params.end());
    for (const Node& inner : region.nodes) seen.insert(inner.outputs.begin(), inner.outputs.end());
    ForEachUse(region, [&](Value& value) {
      if (!value.is_constant() && seen.insert(value).second) captures.push_back(value);
    });
  }
  node.inputs.insert(node.inputs.end(), captures.begin(), captures.end());
  for (Region& region : node.regions) {
    ir::IdentityMap<Value, Value> params;
    for (const Value& capture : captures)
      params[capture] = region.params.emplace_back(ValueNode(*capture.get()));
    ForEachUse(region, [&](Value& value) {
      if (auto entry = params.find(value); entry != params.end()) value = entry->second;
    });
  }
  std::vector<Value> outputs = node.outputs;
  builder.Append(std::move(node));
  return outputs;
}

}  // namespace tvm::graph
