#include <algorithm>
#include <map>

#include "arith/analyzer.h"
#include "optimize/rewriter.h"
#include "optimize/rewrites.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::optimize {
namespace {

using graph::Exprs;
using graph::Node;
using graph::Value;
using tir::Expr;

/// The part of `whole` from `begin` up to `end` on one axis.
struct Cut {
  Value whole;
  Expr begin;
  Expr end;
};

std::optional<Cut> AsCut(const Rewriter& graph, const Value& value, int axis) {
  const Node* slice = graph.Producer(value);
  if (slice == nullptr || slice->op->name != "slice") return std::nullopt;
  const Value& whole = slice->inputs[0];
  Exprs shape = value.shape();
  shape[axis] = whole.shape()[axis];
  if (!tir::StructuralEqual(shape, whole.shape()) ||
      !tir::StructuralEqual(slice->attributes.Get<Exprs>("steps"), Exprs(shape.size(), 1)))
    return std::nullopt;
  const Expr& begin = slice->attributes.Get<Exprs>("begins")[axis];
  return Cut{whole, begin, begin + value.shape()[axis]};
}

/// One value for two neighbouring operands, if they are cuts of one tensor that meet.
std::optional<Value> Rejoined(Rewriter& graph, const Value& a, const Value& b, int axis) {
  const std::optional<Cut> first = AsCut(graph, a, axis);
  const std::optional<Cut> second = AsCut(graph, b, axis);
  if (!first || !second || !first->whole.same_as(second->whole)) return std::nullopt;
  const Value& whole = first->whole;
  if (arith::CanProveEqual(first->end, second->begin)) {
    Exprs begins(whole.rank(), 0);
    Exprs extents = whole.shape();
    begins[axis] = first->begin;
    extents[axis] = arith::Simplify(second->end - first->begin);
    return graph.Emit(
        "slice", {whole},
        {{"begins", begins}, {"extents", extents}, {"steps", Exprs(whole.rank(), 1)}});
  }
  // Along the last axis, two runs of vectors are faster than a remainder for each element.
  if (axis + 1 < whole.rank() && arith::CanProveEqual(first->end, whole.shape()[axis]) &&
      arith::CanProveEqual(second->begin, 0) && arith::CanProveEqual(second->end, first->begin)) {
    return graph.Emit("roll", {whole}, {{"axis", int64_t{axis}}, {"start", Exprs{first->begin}}});
  }
  return std::nullopt;
}

/// The lists of operands that have been joined along one axis, as a tree of their beginnings.
class JoinedLists {
 public:
  /// The operands, with the longest beginning that has been joined replaced by its result.
  std::vector<Value> Shortened(std::vector<Value> operands) const {
    std::ptrdiff_t length = 0;
    Value joined;
    size_t list = 0;
    for (std::ptrdiff_t i = 0; i < std::ssize(operands); ++i) {
      auto longer = lists_[list].longer.find(operands[i]);
      if (longer == lists_[list].longer.end()) break;
      list = longer->second;
      if (lists_[list].joined.defined())
        std::tie(length, joined) = std::tie(i, lists_[list].joined);
    }
    if (!joined.defined()) return operands;
    operands.erase(operands.begin(), operands.begin() + length);
    operands.front() = joined;
    return operands;
  }

  void Add(const std::vector<Value>& operands, const Value& joined) {
    size_t list = 0;
    for (const Value& operand : operands) {
      list = lists_[list].longer.try_emplace(operand, lists_.size()).first->second;
      if (list == lists_.size()) lists_.emplace_back();
    }
    lists_[list].joined = joined;
  }

 private:
  struct List {
    ir::IdentityMap<Value, size_t> longer;
    Value joined;
  };

  std::vector<List> lists_{1};
};

}  // namespace

graph::Function SimplifyConcats(const graph::Function& function) {
  // No two regions share a value that is not a constant, so none meets another's lists.
  std::map<int, JoinedLists> lists;
  auto simplify = [&](Rewriter& graph, const Node& node) -> std::optional<Value> {
    if (node.op->name != "concat") return std::nullopt;
    const auto axis = static_cast<int>(node.attributes.Get<int64_t>("axis"));
    std::vector<Value> operands;
    for (const Value& operand : lists[axis].Shortened(node.inputs)) {
      if (auto both =
              operands.empty() ? std::nullopt : Rejoined(graph, operands.back(), operand, axis)) {
        operands.back() = *both;
      } else {
        operands.push_back(operand);
      }
    }
    std::optional<Value> simpler;
    if (operands.size() < node.inputs.size())
      simpler = graph.Emit("concat", operands, node.attributes);
    // A sum of symbolic lengths may be written otherwise when it is taken in parts.
    if (simpler && !SameType(*simpler, node.outputs[0])) simpler.reset();
    lists[axis].Add(node.inputs, simpler.value_or(node.outputs[0]));
    return simpler;
  };
  return RemoveDeadCode(Rewriter::Apply(function, simplify));
}

}  // namespace tvm::optimize
