#include "optimize/mixed_precision.h"

#include "graph/builder.h"
#include "ops/ops.h"
#include "optimize/rewrites.h"
#include "tir/op.h"

namespace tvm::optimize {
namespace {

using graph::Node;
using graph::Value;

constexpr DataType kWide = DataType::Float(32);

/// A shallower product gains nothing, and may be the outer product of positions and frequencies in
/// a rotary embedding, which 16 bits would ruin.
constexpr int64_t kLeastDepth = 8;

bool IsDeep(const tir::Expr& depth) {
  return tir::AsInt(depth).value_or(kLeastDepth) >= kLeastDepth;
}

/// How many of the node's first inputs are factors to round.
size_t FactorCount(const Node& node) {
  if (node.inputs.empty() || node.inputs[0].dtype() != kWide) return 0;
  const std::string& op = node.op->name;
  if (op == "attention") return 3;
  if (op == "matmul") return IsDeep(node.inputs[0].shape().back()) ? 2 : 0;
  if (op != "conv") return 0;
  const graph::Exprs& filter = node.inputs[1].shape();
  return IsDeep(tir::Product({filter.begin() + 1, filter.end()})) ? 2 : 0;
}

/// Whether each element of the result is one of the inputs', so that they can be rounded instead.
bool OnlySelects(const Node& node) {
  const std::string& op = node.op->name;
  return op == "reshape" || op == "transpose" || op == "slice" || op == "broadcast_to" ||
         op == "concat" || op == "pad" || op == "max_pool";
}

class PrecisionMixer {
 public:
  explicit PrecisionMixer(DataType dtype) : dtype_(dtype) {}

  graph::Region Convert(const graph::Region& region) {
    Mark(region);
    return graph::Rewrite(region, [&](graph::Builder& builder, const Node& node) {
      builder_ = &builder;
      return Convert(node);
    });
  }

 private:
  /// Finds the values to store in 16 bits, from the last node back.
  void Mark(const graph::Region& region) {
    results_.insert(region.results.begin(), region.results.end());
    ir::IdentitySet<Value> sliced;
    ir::IdentitySet<Value> read_wide;
    for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
      for (const graph::Region& nested : node->regions) Mark(nested);
      // What lies outside a slice may reach no product, and may not fit 16 bits.
      for (const Value& output : node->outputs) {
        if (sliced.contains(output) && !read_wide.contains(output)) stored_rounded_.insert(output);
      }
      const size_t count = SelectsRounded(*node) ? node->inputs.size() : FactorCount(*node);
      for (size_t i = 0; i < node->inputs.size(); ++i) {
        const Value& input = node->inputs[i];
        if (i >= count || results_.contains(input)) {
          read_wide.insert(input);
        } else {
          (node->op->name == "slice" ? sliced : stored_rounded_).insert(input);
        }
      }
    }
  }

  bool SelectsRounded(const Node& node) const {
    return OnlySelects(node) && stored_rounded_.contains(node.outputs[0]);
  }

  std::optional<std::vector<Value>> Convert(const Node& node) {
    if (!node.op->define) return std::nullopt;
    const bool is_rounded = stored_rounded_.contains(node.outputs[0]);
    if (SelectsRounded(node)) return {{Widened(OnRounded(*node.op, node, node.inputs.size()))}};

    Value result;
    if (const size_t factors = FactorCount(node); factors == 3) {
      result = Widened(OnRounded(*node.op, node, factors));
    } else if (factors == 2) {
      result = OnRounded(ops::Get("wide_" + node.op->name), node, factors);
    } else if (is_rounded) {
      result = builder_->Emit(*node.op, node.inputs, node.attributes);
    } else {
      return std::nullopt;
    }
    return {{is_rounded ? Widened(Rounded(result)) : result}};
  }

  /// Applies `op` to the node's inputs, with the first `count` rounded.
  Value OnRounded(const graph::Operator& op, const Node& node, size_t count) {
    std::vector<Value> inputs = node.inputs;
    for (size_t i = 0; i < count; ++i) inputs[i] = Rounded(inputs[i]);
    return builder_->Emit(op, inputs, node.attributes);
  }

  Value Rounded(const Value& wide) {
    Value& rounded = rounded_[wide];
    if (!rounded.defined()) rounded = builder_->Emit(ops::Get("cast"), {wide}, {{"dtype", dtype_}});
    return rounded;
  }

  Value Widened(const Value& rounded) {
    Value wide = builder_->Emit(ops::Get("cast"), {rounded}, {{"dtype", kWide}});
    rounded_[wide] = rounded;
    return wide;
  }

  DataType dtype_;
  graph::Builder* builder_ = nullptr;
  // These two hold values of the original graph, and the last those of the new one.
  ir::IdentitySet<Value> results_;
  ir::IdentitySet<Value> stored_rounded_;
  ir::IdentityMap<Value, Value> rounded_;
};

}  // namespace

graph::Function ToMixedPrecision(const graph::Function& function, DataType dtype) {
  // Batch norms fold, and attention is recognized, only while they are all of one type.
  graph::Function result = SimplifyGraph(function);
  result.body = PrecisionMixer(dtype).Convert(result.body);
  result = RemoveDeadCode(std::move(result));
  result.weights = function.weights;
  return result;
}

}  // namespace tvm::optimize
