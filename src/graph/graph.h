#pragma once

#include <cstddef>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/attributes.h"
#include "graph/type.h"
#include "te/definition.h"

// The graph IR: flat lists of nodes over immutable tensor values.

namespace tvm::graph {

struct Node;
struct Operator;
struct Procedure;

/// A tensor that is known at compile time. It has a static shape, and is either data or a recipe.
struct Constant {
  /// Dense elements, perhaps unaligned, perhaps in a mapped file. Null for a recipe.
  std::shared_ptr<const std::byte> data;
  /// A node whose inputs are all constants, and whose one output stands for this tensor.
  /// The evaluate layer computes it when its elements are needed.
  std::shared_ptr<const Node> recipe;
};

struct ValueNode {
  std::string name;
  TensorType type;
  /// Set for a constant. No node of a function produces one, and any region may use it.
  std::optional<Constant> constant{};
  /// The elements in row-major order, if this is a small integer or bool tensor whose elements are
  /// known in terms of symbols, such as a shape. Small constants of those types have them too.
  std::optional<Exprs> elements{};
};

/// A tensor. Its identity is this object.
class Value : public ir::Handle<ValueNode, ValueNode> {
 public:
  using Handle::Handle;
  const ValueNode* operator->() const { return get(); }

  DataType dtype() const { return get()->type.dtype; }
  const Exprs& shape() const { return get()->type.shape; }
  int rank() const { return get()->type.rank(); }
  bool is_constant() const { return get()->constant.has_value(); }
};

/// Nodes in an order in which they can run. They see only `params`, constants, one another's
/// outputs, and the symbols that are bound where the region stands.
struct Region {
  std::vector<Value> params;
  std::vector<Node> nodes;
  std::vector<Value> results;
};

struct Node {
  const Operator* op;
  Attributes attributes;
  std::vector<Value> inputs;
  std::vector<Value> outputs;
  std::vector<Region> regions{};
  /// The model's own nodes that this one stands for, as messages name them: `Conv "layer1/conv2"`.
  std::vector<std::string> sources{};
  /// For an operator with a compute definition: that definition, at these inputs' types.
  std::shared_ptr<const te::Definition> definition{};
  /// For an operator that is a procedure: that procedure, at these inputs' types.
  std::shared_ptr<const Procedure> procedure{};
};

/// A tensor that belongs to the executor and lasts from one call to the next.
struct State {
  Value initial;  ///< A constant.
};

struct Function {
  /// The parameters are the inputs and then the states as the call finds them. The results are the
  /// outputs and then the states as it leaves them. A symbol that is a whole dimension of an input
  /// is bound by the first such input, and checked against the others.
  Region body;
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
  std::vector<State> states{};
  /// Constants that an importer offers as values for the last inputs. The compiler ignores them.
  std::vector<Value> weights{};
};

std::ostream& operator<<(std::ostream& stream, const Function& function);

/// Throws unless every value and symbol is defined before it is used, and types agree.
void Verify(const Function& function);

}  // namespace tvm::graph
