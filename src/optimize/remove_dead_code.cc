#include <algorithm>

#include "ir/identity_map.h"
#include "optimize/rewrites.h"

namespace tvm::optimize {
namespace {

using graph::Node;
using graph::Region;
using graph::Value;

/// Whether the node matters even if nothing reads its outputs.
bool HasEffect(const Node& node) {
  if (node.attributes.GetOr<int64_t>("has_effect", 0) != 0) return true;
  // Later nodes may use the symbols that an If or Loop binds without using its outputs.
  if (node.outputs.empty() || !node.attributes.GetOr<graph::Exprs>("symbols", {}).empty()) {
    return true;
  }
  return std::any_of(node.regions.begin(), node.regions.end(), [](const Region& region) {
    return std::any_of(region.nodes.begin(), region.nodes.end(), HasEffect);
  });
}

void Prune(Region& region) {
  ir::IdentitySet<Value> needed(region.results.begin(), region.results.end());
  auto is_needed = [&](const Value& value) { return needed.contains(value); };
  std::vector<Node> live;
  for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
    if (std::none_of(node->outputs.begin(), node->outputs.end(), is_needed) && !HasEffect(*node)) {
      continue;
    }
    needed.insert(node->inputs.begin(), node->inputs.end());
    for (Region& nested : node->regions) Prune(nested);
    live.push_back(std::move(*node));
  }
  std::reverse(live.begin(), live.end());
  region.nodes = std::move(live);
}

}  // namespace

graph::Function RemoveDeadCode(graph::Function function) {
  Prune(function.body);
  return function;
}

}  // namespace tvm::optimize
