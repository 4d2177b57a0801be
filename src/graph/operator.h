#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "te/tensor.h"

namespace tvm::graph {

class Builder;

/// What an operator sees of one of its uses, and where it writes its stages.
class Operands : public te::DefinitionBuilder {
 public:
  Operands(const std::vector<Value>& values, const Attributes& attributes, Builder& builder);

  /// States an assumption about shapes. One that cannot be decided now is checked at run time.
  /// Each `{}` in `message` shows one of `values`.
  void Require(const tir::Expr& condition, const std::string& message, const Exprs& values = {});

  /// As the base's, with the shapes simplified.
  te::Tensor Compute(std::string name, const te::Shape& shape, const Element& element);
  te::Tensor Reduce(std::string name, tir::BinaryOp reducer, const te::Shape& shape,
                    const te::Shape& reduction_extents, const Term& term);

  /// Throws if there are too few inputs.
  const te::Tensor& input(size_t index) const;

  std::vector<te::Tensor> inputs;
  const Attributes& attributes;

 private:
  Builder& builder_;
};

/// An operator that is a program in the loop IR.
struct Procedure {
  std::vector<TensorType> outputs;
  /// Takes the input and then the output buffers, dense and in their own shapes. Symbols are free.
  tir::PrimFunc func;
  /// Whether output 0 starts as input 0, in the same storage. That input is then no parameter.
  bool updates_in_place = false;
};

/// An operator is defined in exactly one of three ways, or is one of graph/structural.h.
struct Operator {
  std::string name;
  /// A compute definition with one output. Its type, and how it fuses, follow from that. If it
  /// returns one of its inputs, no node is made.
  std::function<te::Tensor(Operands&)> define{};
  /// Other operators. No node of this one is ever made.
  std::function<std::vector<Value>(Builder&, const std::vector<Value>&, const Attributes&)>
      compose{};
  std::function<Procedure(Operands&)> procedure{};
  /// Whether the result is the only input's elements, in the same row-major order.
  bool only_reshapes = false;
};

/// Has no inputs. Gives the tensor of `dtype` and `shape` (Ints) whose `elements` (Exprs) are
/// expressions over symbols. `Builder::FromElements` emits it.
extern const Operator kFromElements;

}  // namespace tvm::graph
