#include <algorithm>
#include <utility>

#include "arith/analyzer.h"
#include "graph/control_flow.h"
#include "graph/nesting.h"
#include "graph/respell.h"
#include "graph/structural.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::graph {
namespace {

/// `value` under the type that it must have on every trip.
Value Conformed(Builder& builder, const Value& value, const TensorType& type, const char* role) {
  for (int axis = 0; axis < type.rank(); ++axis) {
    builder.Require(tir::Equal(value.shape()[axis], type.shape[axis]),
                    Text(role, " must keep its shape, but a size of {} becomes {}"),
                    {type.shape[axis], value.shape()[axis]});
  }
  return Respell(builder, value, type.shape);
}

/// Whether `expr` has one of the symbols.
bool Mentions(const tir::Expr& expr, const ir::IdentitySet<tir::Var>& symbols) {
  const std::vector<tir::Var> used = tir::FreeVars(expr);
  return std::any_of(used.begin(), used.end(),
                     [&](const tir::Var& symbol) { return symbols.contains(symbol); });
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

void CheckScalar(const Value& value, DataType dtype, const char* role) {
  if (!SameLogicalType(value->type, {dtype, {}}))
    throw InvalidInput(role, " must be a scalar of type ", dtype, ", but is ", value->type);
}

class LoopWriter {
 public:
  LoopWriter(Builder& outer, const Value& max_trips, const Value& condition)
      : outer_(outer), node_{&kLoop, {}, {max_trips, condition}, {}, {}, outer.sources()} {}

  void Carry(const Value& initial, const Ints& changing_axes) {
    TensorType type = initial->type;
    for (const int64_t axis : changing_axes) {
      const tir::Var size = NewSize("carried", axis);
      on_first_trip_[size] = std::exchange(type.shape.at(axis), size);
    }
    node_.inputs.push_back(initial);
    node_.outputs.push_back(ValueNode{"loop", type});
  }

  std::vector<Value> Write(const LoopBody& body) {
    const size_t carried = node_.outputs.size();
    node_.regions.push_back(
        NestedRegion(outer_, [&](Builder& nested) { return WriteBody(nested, body); }));
    Region& region = node_.regions[0];
    if (region.results.size() > carried + 1) AddStacks(region, carried + 1);
    node_.attributes = {{"carried", static_cast<int64_t>(carried)}, {"symbols", symbols_}};
    return AppendWithCaptures(outer_, std::move(node_));
  }

 private:
  std::vector<Value> WriteBody(Builder& nested, const LoopBody& body) {
    const std::vector<Value>& carried = node_.outputs;
    std::vector<Value> params{nested.Parameter("trip", node_.inputs[0]->type),
                              nested.Parameter("condition", node_.inputs[1]->type)};
    for (const Value& value : carried) params.push_back(nested.Parameter("carried", value->type));
    // As a symbol, the trip number can size a slice that is then stacked.
    const tir::Var trip = tir::Var::From(nested.Elements(params[0], 0).at(0));
    on_first_trip_[trip] = 0;
    params[0] = nested.FromElements({trip}, tir::kIndexType, {});
    std::vector<Value> results = body(nested, params);
    nested.SetSources(outer_.sources());
    Explaining(outer_, kLoop, [&] {
      if (results.size() <= carried.size())
        throw InvalidInput("the body must give a condition and ", carried.size(),
                           " carried values");
      CheckScalar(results[0], DataType::Bool(), "the body's condition");
      for (size_t i = 0; i < carried.size(); ++i)
        results[i + 1] = AsCarried(nested, results[i + 1], carried[i]->type);
    });
    return results;
  }

  Value AsCarried(Builder& nested, const Value& value, TensorType type) const {
    if (value.dtype() != type.dtype || value.rank() != type.rank()) {
      throw Unsupported("a carried value must keep its dtype and rank, but ", type, " becomes ",
                        value->type);
    }
    for (int axis = 0; axis < type.rank(); ++axis) {
      const tir::Var size = tir::Var::From(type.shape[axis]);
      if (size.defined() && on_first_trip_.contains(size)) type.shape[axis] = value.shape()[axis];
    }
    return Conformed(nested, value, type, "a carried value");
  }

  /// Stacks the body's results from `first` on.
  void AddStacks(Region& body, size_t first) {
    const tir::Var trips = tir::Var::Size("trips");
    symbols_.push_back(trips);
    const ir::IdentitySet<tir::Var> from_data = SymbolsBoundIn(body);
    Builder checks;
    checks.SetSources(outer_.sources());
    for (size_t i = first; i < body.results.size(); ++i) {
      TensorType item = body.results[i]->type;
      TensorType stack{item.dtype, {trips}};
      for (int axis = 0; axis < item.rank(); ++axis) {
        tir::Expr& size = item.shape[axis];
        const tir::Expr initial = arith::Simplify(tir::Substitute(size, on_first_trip_));
        if (Mentions(initial, from_data)) {
          stack.shape.push_back(NewSize("stacked", axis));
        } else {
          size = initial;
          stack.shape.push_back(initial);
        }
      }
      body.results[i] = Conformed(checks, body.results[i], item, "a stacked value");
      node_.outputs.push_back(ValueNode{"stack", stack});
    }
    const std::vector<Node> nodes = checks.Finish({}).nodes;
    body.nodes.insert(body.nodes.end(), nodes.begin(), nodes.end());
  }

  /// A dimension of the next output.
  tir::Var NewSize(const char* role, int64_t axis) {
    tir::Var size = tir::Var::Size(Text(role, "_", node_.outputs.size(), "_", axis));
    symbols_.push_back(size);
    return size;
  }

  Builder& outer_;
  Node node_;
  Exprs symbols_;
  /// The trip number, and the carried sizes that change.
  tir::VarMap on_first_trip_;
};

}  // namespace

std::vector<Value> EmitLoop(Builder& builder, const Value& max_trips, const Value& condition,
                            const std::vector<Value>& carried, const LoopBody& body,
                            const std::vector<Ints>& changing_axes) {
  Explaining(builder, kLoop, [&] {
    CheckScalar(max_trips, tir::kIndexType, "the trip count");
    CheckScalar(condition, DataType::Bool(), "the condition");
  });
  LoopWriter writer(builder, max_trips, condition);
  for (size_t i = 0; i < carried.size(); ++i)
    writer.Carry(carried[i], changing_axes.empty() ? Ints{} : changing_axes.at(i));
  return writer.Write(body);
}

}  // namespace tvm::graph
