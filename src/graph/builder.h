#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/constant.h"
#include "graph/least_sizes.h"
#include "graph/operator.h"
#include "ir/identity_map.h"

namespace tvm::graph {

/// Writes a region. As it goes it infers types, folds constants (small ones at once, and large ones
/// into recipes), and tracks the elements of small integer tensors as expressions.
class Builder {
 public:
  Value Parameter(std::string name, TensorType type);

  /// The nodes that follow stand for these nodes of the model, and errors name them.
  void SetSources(std::vector<std::string> sources);
  const std::vector<std::string>& sources() const { return sources_; }

  /// `error`, with the sources before its message. `fallback` stands in if there are none.
  Error Explained(const Error& error, const std::string& fallback) const;

  /// Applies an operator that has one result.
  Value Emit(const Operator& op, std::vector<Value> inputs, Attributes attributes = {});
  std::vector<Value> EmitAll(const Operator& op, std::vector<Value> inputs,
                             Attributes attributes = {});
  /// Adds a node just as it is.
  void Append(Node node);

  /// As `Operands::Require`.
  void Require(const tir::Expr& condition, const std::string& message, const Exprs& values = {});
  /// What the checks so far imply.
  const LeastSizes& least_sizes() const { return least_sizes_; }
  /// The elements of an integer tensor of static shape. If they are only known at run time, they
  /// are new symbols in [min, max].
  Exprs Elements(const Value& value, int64_t min = -tir::Var::kMaxSize,
                 int64_t max = tir::Var::kMaxSize);
  /// A tensor of static shape with these elements.
  Value FromElements(const Exprs& elements, DataType dtype, const Ints& shape);

  Region Finish(std::vector<Value> results);

 private:
  std::vector<Value> Define(const Operator& op, std::vector<Value> inputs, Attributes attributes);
  std::vector<Value> DefineProcedure(const Operator& op, std::vector<Value> inputs,
                                     Attributes attributes);
  bool IsChecked(const tir::Expr& condition) const;

  Region region_;
  std::vector<std::string> sources_;
  /// The conditions of the checks so far, by their hashes.
  std::unordered_multimap<uint64_t, tir::Expr> checked_;
  LeastSizes least_sizes_;
  /// The symbols that stand for the elements of tensors that are only known at run time.
  ir::IdentityMap<Value, Exprs> bound_elements_;
};

/// Gives a node's outputs, or nothing to keep the node. The node's inputs and regions are already
/// the rewritten ones, and the builder's sources are the node's.
using NodeRewriter = std::function<std::optional<std::vector<Value>>(Builder&, const Node&)>;

/// Builds the region anew, one node at a time, and nested regions too. A kept node keeps its output
/// values unless its inputs have become constants. Nodes that become dead stay.
Region Rewrite(const Region& region, const NodeRewriter& rewrite);

}  // namespace tvm::graph
