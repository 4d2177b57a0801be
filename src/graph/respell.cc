#include "graph/respell.h"

#include <algorithm>

#include "tir/traverse.h"

namespace tvm::graph {
namespace {

/// As a tree. These leave room for a dozen or more slices, windows and broadcasts on one axis.
constexpr int kMostNodes = 256;
constexpr int kMostLevels = 48;

te::Tensor DefineRespell(Operands& operands) {
  const te::Tensor& x = operands.input(0);
  return operands.Compute("respell", operands.attributes.Get<Exprs>("shape"),
                          [&](const te::Indices& indices) { return x(indices); });
}

const Operator kRespell{.name = "respell", .define = DefineRespell, .only_reshapes = true};

bool Fits(const tir::Expr& expr, int levels, int& nodes_left) {
  bool fits = levels > 0 && --nodes_left >= 0;
  tir::ForEachChild(
      expr, [&](const tir::Expr& child) { fits = fits && Fits(child, levels - 1, nodes_left); });
  return fits;
}

}  // namespace

Value Respell(Builder& builder, const Value& value, const Exprs& shape) {
  return builder.Emit(kRespell, {value}, {{"shape", shape}});
}

bool IsTooLong(const tir::Expr& size) {
  int nodes_left = kMostNodes;
  return !Fits(size, kMostLevels, nodes_left);
}

tir::Expr Shortened(Builder& builder, const tir::Expr& size) {
  if (!IsTooLong(size)) return size;
  // The builder does not track an element that is too long, so it reads this one into a symbol.
  return builder.Elements(builder.FromElements({size}, tir::kIndexType, {}), 0).at(0);
}

Value WithShortSizes(Builder& builder, const Value& value) {
  if (std::none_of(value.shape().begin(), value.shape().end(), IsTooLong)) return value;
  Exprs shape = value.shape();
  for (tir::Expr& size : shape) size = Shortened(builder, size);
  return Respell(builder, value, shape);
}

}  // namespace tvm::graph
