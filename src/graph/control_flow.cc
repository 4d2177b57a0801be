#include "graph/control_flow.h"

#include <algorithm>

#include "arith/analyzer.h"
#include "graph/structural.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::graph {
namespace {

void ForEachUse(Region& region, const std::function<void(Value&)>& visit) {
  for (Node& node : region.nodes) std::for_each(node.inputs.begin(), node.inputs.end(), visit);
  std::for_each(region.results.begin(), region.results.end(), visit);
}

/// Makes each outer value that the node's regions use an input of the node and a parameter of
/// every region.
void CaptureOuterValues(Node& node) {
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
}

TensorType MergedType(const TensorType& a, const TensorType& b, size_t number) {
  if (a.dtype != b.dtype || a.rank() != b.rank()) {
    throw Unsupported("the branches must agree on the dtype and rank of result ", number,
                      ", but give ", a, " and ", b);
  }
  TensorType merged = a;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (!tir::StructuralEqual(a.shape[axis], b.shape[axis]))
      merged.shape[axis] = tir::Var::Size(Text("branch_", number, "_", axis));
  }
  return merged;
}

te::Tensor DefineRespell(Operands& operands) {
  const te::Tensor& x = operands.input(0);
  return operands.Compute("respell", operands.attributes.Get<Exprs>("shape"),
                          [&](const te::Indices& indices) { return x(indices); });
}

/// The same tensor, under a `shape` that a check has shown to be equal.
const Operator kRespell{.name = "respell", .define = DefineRespell, .only_reshapes = true};

/// `value` under the type that it must have on every trip.
Value Conformed(Builder& builder, const Value& value, const TensorType& type, const char* role) {
  if (value.dtype() != type.dtype || value.rank() != type.rank())
    throw Unsupported(role, " must keep its type, but ", type, " becomes ", value->type);
  for (int axis = 0; axis < type.rank(); ++axis) {
    builder.Require(tir::Equal(value.shape()[axis], type.shape[axis]),
                    Text(role, " must keep its shape, but a size of {} becomes {}"),
                    {type.shape[axis], value.shape()[axis]});
  }
  return builder.Emit(kRespell, {value}, {{"shape", type.shape}});
}

TensorType TypeOnFirstTrip(TensorType type, const tir::Var& trip) {
  for (tir::Expr& extent : type.shape)
    extent = arith::Simplify(tir::Substitute(extent, {{trip, 0}}));
  return type;
}

ir::IdentitySet<tir::Var> SymbolsBoundIn(const Region& region) {
  ir::IdentitySet<tir::Var> symbols;
  for (const Node& node : region.nodes) {
    if (!node.attributes.Has("symbols")) continue;
    for (const tir::Expr& symbol : node.attributes.Get<Exprs>("symbols"))
      symbols.insert(tir::Var::From(symbol));
  }
  return symbols;
}

Region NestedRegion(const Builder& outer, const Branch& write) {
  Builder nested;
  nested.SetSources(outer.sources());
  std::vector<Value> results = write(nested);
  return nested.Finish(std::move(results));
}

void CheckScalar(const Value& value, DataType dtype, const char* role) {
  if (!SameLogicalType(value->type, {dtype, {}}))
    throw InvalidInput(role, " must be a scalar of type ", dtype, ", but is ", value->type);
}

/// Runs `check`, and makes its errors name the builder's sources.
void Explaining(const Builder& builder, const Operator& op, const std::function<void()>& check) {
  try {
    check();
  } catch (const Error& error) {
    throw builder.Explained(error, op.name);
  }
}

}  // namespace

std::vector<Value> EmitIf(Builder& builder, const Value& condition, const Branch& then_case,
                          const Branch& else_case) {
  Explaining(builder, kIf, [&] {
    if (!condition.dtype().is_bool() || !tir::IsInt(tir::Product(condition.shape()), 1))
      throw InvalidInput("the condition must be one bool, but is ", condition->type);
  });
  if (condition->elements) {
    if (const std::optional<int64_t> known = tir::AsInt(condition->elements->at(0)))
      return *known ? then_case(builder) : else_case(builder);
  }

  Node node{&kIf, {}, {condition}, {}, {}, builder.sources()};
  node.regions.push_back(NestedRegion(builder, then_case));
  node.regions.push_back(NestedRegion(builder, else_case));
  const std::vector<Value>& first = node.regions[0].results;
  const std::vector<Value>& second = node.regions[1].results;
  Exprs symbols;
  Explaining(builder, kIf, [&] {
    if (first.size() != second.size())
      throw InvalidInput("the branches give ", first.size(), " and ", second.size(), " results");
    for (size_t i = 0; i < first.size(); ++i) {
      const TensorType type = MergedType(first[i]->type, second[i]->type, i);
      for (int axis = 0; axis < type.rank(); ++axis)
        if (!type.shape[axis].same_as(first[i].shape()[axis])) symbols.push_back(type.shape[axis]);
      node.outputs.push_back(ValueNode{"if", type});
    }
  });
  node.attributes.entries["symbols"] = symbols;
  CaptureOuterValues(node);
  std::vector<Value> outputs = node.outputs;
  builder.Append(std::move(node));
  return outputs;
}

std::vector<Value> EmitLoop(Builder& builder, const Value& max_trips, const Value& condition,
                            const std::vector<Value>& carried, const LoopBody& body) {
  Explaining(builder, kLoop, [&] {
    CheckScalar(max_trips, tir::kIndexType, "the trip count");
    CheckScalar(condition, DataType::Bool(), "the condition");
  });
  Region region = NestedRegion(builder, [&](Builder& nested) {
    std::vector<Value> params{nested.Parameter("trip", max_trips->type),
                              nested.Parameter("condition", condition->type)};
    for (const Value& value : carried) params.push_back(nested.Parameter("carried", value->type));
    // As a symbol, the trip number can size a slice that is then stacked.
    const tir::Var trip = tir::Var::From(nested.Elements(params[0], 0).at(0));
    params[0] = nested.FromElements({trip}, tir::kIndexType, {});
    std::vector<Value> results = body(nested, params);
    nested.SetSources(builder.sources());
    Explaining(builder, kLoop, [&] {
      if (results.size() <= carried.size())
        throw InvalidInput("the body must give a condition and ", carried.size(),
                           " carried values");
      CheckScalar(results[0], DataType::Bool(), "the body's condition");
      for (size_t i = 0; i < carried.size(); ++i)
        results[i + 1] = Conformed(nested, results[i + 1], carried[i]->type, "a carried value");
      for (size_t i = carried.size() + 1; i < results.size(); ++i) {
        const TensorType type = TypeOnFirstTrip(results[i]->type, trip);
        results[i] = Conformed(nested, results[i], type, "a stacked value");
      }
    });
    return results;
  });

  const tir::Var trips = tir::Var::Size("trips");
  const bool stacks = region.results.size() > carried.size() + 1;
  Node node{&kLoop,
            {{"carried", static_cast<int64_t>(carried.size())},
             {"symbols", stacks ? Exprs{trips} : Exprs{}}},
            {max_trips, condition},
            {},
            {},
            builder.sources()};
  for (const Value& value : carried) {
    node.inputs.push_back(value);
    node.outputs.push_back(ValueNode{"loop", value->type});
  }
  const ir::IdentitySet<tir::Var> inner_symbols = SymbolsBoundIn(region);
  for (size_t i = carried.size() + 1; i < region.results.size(); ++i) {
    TensorType type = region.results[i]->type;
    for (const tir::Expr& extent : type.shape) {
      for (const tir::Var& symbol : tir::FreeVars(extent)) {
        if (inner_symbols.count(symbol) == 0) continue;
        throw builder.Explained(
            Unsupported("the shape of a stacked value depends on data in the body"), kLoop.name);
      }
    }
    type.shape.insert(type.shape.begin(), trips);
    node.outputs.push_back(ValueNode{"stack", type});
  }
  node.regions.push_back(std::move(region));
  CaptureOuterValues(node);
  std::vector<Value> outputs = node.outputs;
  builder.Append(std::move(node));
  return outputs;
}

}  // namespace tvm::graph
