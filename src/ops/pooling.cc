// Reductions over a sliding window. All take `window` (Ints) and the attributes of ops/window.h.
//
//   max_pool sum_pool   (x)
//   average_pool        (x)             count_padding: flag
//   max_pool_indices    (x, maxima)     where in x each maximum first is, as a flat index;
//                                       column_major: flag, for the order of the spatial axes

#include <algorithm>

#include "ops/families.h"
#include "ops/window.h"

namespace tvm::ops {
namespace {

SlidingWindow WindowOf(Operands& operands) {
  const Ints& extents = operands.attributes.Get<Ints>("window");
  return {operands, operands.input(0), Shape(extents.begin(), extents.end())};
}

Tensor Pooled(Operands& operands, const std::string& name, BinaryOp reducer,
              const SlidingWindow& window) {
  const Tensor& x = operands.input(0);
  const Expr fill = reducer == BinaryOp::kMax ? tir::Lowest(x->dtype) : tir::Const(x->dtype, 0);
  return operands.Reduce(name, reducer, window.ResultShape(x->shape[1]), window.extents(),
                         [&](const Indices& i, const Indices& k) {
                           return Widened(window.Load(window.Source(i, i[1], k), fill));
                         });
}

Operator Pool(const std::string& name, BinaryOp reducer) {
  return {name, [=](Operands& operands) {
            const Tensor result = Pooled(operands, name, reducer, WindowOf(operands));
            return Narrowed(operands, result, operands.input(0)->dtype);
          }};
}

Tensor DefineAveragePool(Operands& operands) {
  const Tensor& x = operands.input(0);
  ExpectFloating(x);
  const SlidingWindow window = WindowOf(operands);
  const Tensor sum = Pooled(operands, "sum_pool", BinaryOp::kAdd, window);
  return operands.Compute("average_pool", sum->shape, [&](const Indices& i) {
    const Expr count = window.CountCells(i, Flag(operands, "count_padding"));
    return tir::CastTo(x->dtype, sum(i) / tir::CastTo(sum->dtype, count));
  });
}

Indices WithSpatialAxesReversed(Indices indices) {
  std::reverse(indices.begin() + 2, indices.end());
  return indices;
}

Tensor DefineMaxPoolIndices(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Tensor& maxima = operands.input(1);
  const SlidingWindow window = WindowOf(operands);
  const auto candidate = [&](const Indices& i, const Indices& k) {
    const Indices source = window.Source(i, i[1], k);
    const Expr value = window.Load(source, tir::Lowest(x->dtype));
    Expr matches = tir::Equal(value, maxima(i)) || tir::NotEqual(value, value);
    for (int axis = 2; axis < RankOf(x); ++axis)
      matches = matches && source[axis] >= 0 && source[axis] < x->shape[axis];
    return tir::MakeSelect(matches, tir::Flatten(source, x->shape), tir::Product(x->shape));
  };
  const Tensor first =
      operands.Reduce("max_pool_indices", BinaryOp::kMin, window.ResultShape(x->shape[1]),
                      window.extents(), candidate);
  if (!Flag(operands, "column_major")) return first;
  return operands.Compute("column_major", first->shape, [&](const Indices& i) {
    return tir::Flatten(WithSpatialAxesReversed(tir::Unflatten(first(i), x->shape)),
                        WithSpatialAxesReversed(x->shape));
  });
}

}  // namespace

std::vector<Operator> PoolingOperators() {
  return {
      Pool("max_pool", BinaryOp::kMax),
      Pool("sum_pool", BinaryOp::kAdd),
      {"average_pool", DefineAveragePool},
      {"max_pool_indices", DefineMaxPoolIndices},
  };
}

}  // namespace tvm::ops
