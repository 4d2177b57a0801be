#pragma once

#include <functional>
#include <string>
#include <vector>

#include "te/definition.h"

namespace tvm::te {

/// A symbolic tensor: indexing it gives an expression.
using Tensor = tir::Buffer;
using Shape = std::vector<tir::Expr>;
using Indices = std::vector<tir::Expr>;

/// Writes a definition, one stage at a time:
///
///   Tensor c = define.Reduce("c", kAdd, {m, n}, {depth}, [&](const Indices& i, const Indices& k) {
///     return a({i[0], k[0]}) * b({k[0], i[1]});
///   });
class DefinitionBuilder {
 public:
  using Element = std::function<tir::Expr(const Indices&)>;
  using Term = std::function<tir::Expr(const Indices&, const Indices& reduction_indices)>;

  Tensor Placeholder(std::string name, DataType dtype, Shape shape);
  Tensor Compute(std::string name, Shape shape, const Element& element);
  Tensor Reduce(std::string name, tir::BinaryOp reducer, Shape shape,
                const Shape& reduction_extents, const Term& term);

  /// Keeps every placeholder, and the stages that `outputs` need.
  Definition Finish(std::vector<Tensor> outputs) const;

 private:
  Definition definition_;
};

/// `tensor(indices)`, or `fill` outside the tensor.
tir::Expr LoadOr(const Tensor& tensor, Indices indices, tir::Expr fill);

}  // namespace tvm::te
