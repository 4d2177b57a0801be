#include "plan/storage.h"

#include <algorithm>

#include "arith/analyzer.h"
#include "graph/structural.h"
#include "tir/op.h"

namespace tvm::plan {
namespace {

using graph::Node;
using graph::Value;

/// The last position at which each value, or a view of it, is read.
ir::IdentityMap<Value, int> LastUses(const graph::Region& region) {
  const int end = static_cast<int>(region.nodes.size());
  ir::IdentityMap<Value, int> last_uses;
  for (const Value& result : region.results) last_uses[result] = end;
  for (int position = end - 1; position >= 0; --position) {
    const Node& node = region.nodes[position];
    const int use = node.op == &graph::kView ? last_uses[node.outputs[0]] : position;
    for (const Value& input : node.inputs) last_uses[input] = std::max(last_uses[input], use);
  }
  return last_uses;
}

bool IsOwned(const Storage& storage) {
  return storage.kind != StorageKind::kBorrowed && storage.kind != StorageKind::kConstant;
}

bool Fills(const Value& value, const Place& place, const Storage& storage) {
  return tir::IsInt(place.offset, 0) &&
         arith::CanProveEqual(ByteSize(value->type), ByteSize(storage.value->type));
}

class Assignment {
 public:
  explicit Assignment(const graph::Region& region)
      : region_(region), last_uses_(LastUses(region)) {}

  RegionStorage Run(const std::vector<bool>& owns_parameter) {
    for (size_t i = 0; i < region_.params.size(); ++i) {
      Create(region_.params[i], owns_parameter[i] ? StorageKind::kReceived : StorageKind::kBorrowed,
             -1);
    }
    for (size_t position = 0; position < region_.nodes.size(); ++position) {
      PlaceOutputs(region_.nodes[position], static_cast<int>(position));
    }
    ClaimResults();
    MoveLongLivedOutOfScratch();
    return std::move(plan_);
  }

 private:
  void PlaceOutputs(const Node& node, int position) {
    for (const Value& input : node.inputs) PlaceOf(input);
    if (node.op == &graph::kView) {
      const Place whole = PlaceOf(node.inputs[0]);
      const tir::Expr& start = node.attributes.Get<graph::Exprs>("offset").at(0);
      const tir::Expr offset = whole.offset + start * node.inputs[0].dtype().bytes();
      return Put(node.outputs[0], {whole.storage, arith::Simplify(offset)});
    }
    const StorageKind kind = EndsStretch(node) ? StorageKind::kReceived : StorageKind::kScratch;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (i == 0 && UpdatesInPlace(node) && CanOverwriteInput(node, position)) {
        Put(node.outputs[0], PlaceOf(node.inputs[0]));
      } else {
        Create(node.outputs[i], kind, position);
      }
    }
  }

  bool CanOverwriteInput(const Node& node, int position) {
    const size_t index = PlaceOf(node.inputs[0]).storage;
    const auto shares_it = [&](const Value& other) { return PlaceOf(other).storage == index; };
    return IsOwned(plan_.storages[index]) && plan_.storages[index].last == position &&
           std::none_of(node.inputs.begin() + 1, node.inputs.end(), shares_it);
  }

  /// States come last among the results and claim first, so that they stay where they are.
  void ClaimResults() {
    plan_.result_is_copied.resize(region_.results.size());
    for (size_t i = region_.results.size(); i-- > 0;) {
      const Value& result = region_.results[i];
      const Place place = PlaceOf(result);
      Storage& storage = plan_.storages[place.storage];
      // A part would keep the whole block alive for as long as the caller keeps the result.
      plan_.result_is_copied[i] =
          !IsOwned(storage) || storage.is_result || !Fills(result, place, storage);
      storage.is_result |= !plan_.result_is_copied[i];
    }
  }

  void MoveLongLivedOutOfScratch() {
    std::vector<int> stretch_ends;
    for (size_t position = 0; position < region_.nodes.size(); ++position) {
      if (EndsStretch(region_.nodes[position])) stretch_ends.push_back(static_cast<int>(position));
    }
    for (Storage& storage : plan_.storages) {
      if (storage.kind != StorageKind::kScratch) continue;
      const auto end = std::lower_bound(stretch_ends.begin(), stretch_ends.end(), storage.first);
      if (storage.is_result || (end != stretch_ends.end() && *end <= storage.last)) {
        storage.kind = StorageKind::kBlock;
      }
    }
  }

  Place PlaceOf(const Value& value) {
    if (!plan_.places.contains(value)) {
      if (!value.is_constant()) throw InternalError(value->name, " is used before it is defined");
      Create(value, StorageKind::kConstant, -1);
    }
    return plan_.places.at(value);
  }

  void Create(const Value& value, StorageKind kind, int position) {
    plan_.storages.push_back({kind, value, position, position});
    Put(value, {plan_.storages.size() - 1, 0});
  }

  void Put(const Value& value, const Place& place) {
    plan_.places.insert_or_assign(value, place);
    int& last = plan_.storages[place.storage].last;
    last = std::max(last, last_uses_[value]);
  }

  const graph::Region& region_;
  ir::IdentityMap<Value, int> last_uses_;
  RegionStorage plan_;
};

}  // namespace

bool RegionStorage::CanHandOver(const Value& input, const Node& node, int position) const {
  const Place& place = places.at(input);
  const Storage& storage = storages[place.storage];
  const auto shares_it = [&](const Value& other) {
    return places.at(other).storage == place.storage;
  };
  return IsOwned(storage) && storage.last == position && Fills(input, place, storage) &&
         std::count_if(node.inputs.begin(), node.inputs.end(), shares_it) == 1;
}

bool EndsStretch(const Node& node) {
  return node.op == &graph::kIf || node.op == &graph::kLoop || node.op == &graph::kBindSymbols;
}

bool UpdatesInPlace(const Node& node) {
  return node.op == &graph::kCallKernel && node.attributes.GetOr<int64_t>("in_place", 0) != 0;
}

tir::Expr ByteSize(const graph::TensorType& type) {
  return arith::Simplify(type.StorageSize() * type.dtype.bytes());
}

RegionStorage AssignStorage(const graph::Region& region, const std::vector<bool>& owns_parameter) {
  return Assignment(region).Run(owns_parameter);
}

}  // namespace tvm::plan
