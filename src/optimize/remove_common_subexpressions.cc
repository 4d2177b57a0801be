#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>

#include "graph/structural.h"
#include "ir/identity_map.h"
#include "optimize/rewrites.h"
#include "tir/op.h"

namespace tvm::optimize {
namespace {

using graph::Node;
using graph::Region;
using graph::Value;

/// Exporters repeat scalars and shapes in every layer. Larger constants are weights, and comparing
/// those would read the whole model from its file.
constexpr int64_t kMostComparedBytes = 256;

/// Nodes are the same if they apply one operator, with equal attributes, to the same values.
struct SameComputation {
  size_t operator()(const Node& node) const {
    size_t hash = std::hash<const void*>()(node.op) ^ StructuralHash(node.attributes);
    for (const Value& input : node.inputs) hash = hash * 31 + ir::ByIdentity()(input);
    return hash;
  }
  bool operator()(const Node& a, const Node& b) const {
    return a.op == b.op && StructuralEqual(a.attributes, b.attributes) &&
           std::equal(a.inputs.begin(), a.inputs.end(), b.inputs.begin(), b.inputs.end(),
                      ir::ByIdentity());
  }
};

/// The outputs of the first node that did each computation.
using Computations = std::unordered_map<Node, std::vector<Value>, SameComputation, SameComputation>;

/// Gives one value for all the constants that are known to be equal.
class ConstantPool {
 public:
  Value Intern(const Value& constant) {
    if (!constant->constant->recipe) return InternData(constant);
    // One level is enough for a mask that each layer derives anew, and needs no recursion.
    Node recipe = *constant->constant->recipe;
    for (Value& input : recipe.inputs) input = InternData(input);
    if (!recipe.op->define) return constant;
    return recipes_.try_emplace(std::move(recipe), std::vector{constant}).first->second.front();
  }

 private:
  Value InternData(const Value& constant) {
    const auto* data = reinterpret_cast<const char*>(constant->constant->data.get());
    int64_t bytes = *tir::AsInt(constant->type.StorageSize()) * constant.dtype().bytes();
    if (data == nullptr || bytes > kMostComparedBytes) return constant;
    std::pair key{Text(constant->type), std::string(data, bytes)};
    return small_.try_emplace(std::move(key), constant).first->second;
  }

  std::map<std::pair<std::string, std::string>, Value> small_;
  Computations recipes_;
};

bool MayMerge(const Node& node) {
  if (node.attributes.GetOr<int64_t>("has_effect", 0) != 0) return false;
  return node.op->define || node.op->procedure || node.op == &graph::kCheck;
}

void Merge(Region& region, ConstantPool& constants) {
  Computations computed;
  ir::IdentityMap<Value, Value> earlier;
  auto redirect = [&](std::vector<Value>& values) {
    for (Value& value : values) {
      if (value.is_constant()) {
        value = constants.Intern(value);
      } else if (auto found = earlier.find(value); found != earlier.end()) {
        value = found->second;
      }
    }
  };

  std::vector<Node> kept;
  for (Node& node : region.nodes) {
    redirect(node.inputs);
    for (Region& nested : node.regions) Merge(nested, constants);
    if (MayMerge(node)) {
      auto [first, is_first] = computed.try_emplace(node, node.outputs);
      if (!is_first) {
        for (size_t i = 0; i < node.outputs.size(); ++i)
          earlier[node.outputs[i]] = first->second[i];
        continue;
      }
    }
    kept.push_back(std::move(node));
  }
  region.nodes = std::move(kept);
  redirect(region.results);
}

}  // namespace

graph::Function RemoveCommonSubexpressions(graph::Function function) {
  ConstantPool constants;
  Merge(function.body, constants);
  return function;
}

}  // namespace tvm::optimize
