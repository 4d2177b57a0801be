#include "kernels/cpu/line_product.h"

#include "kernels/cpu/tile.h"
#include "kernels/estimate.h"
#include "kernels/merge_axes.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

Contraction WithOrderedReduction(Contraction product, const te::Axis& pixel) {
  std::vector<te::Axis>& axes = product.reduction;
  axes = InMemoryOrder(axes, product.left);
  if (axes.empty()) axes = {{tir::Var("k"), 1}};
  // If the unrolled taps of neighbouring pixels overlapped, a compiler would share their
  // broadcasts, for which it has no registers.
  const int64_t reach = LargestStride(product.left, axes.back().var) * Estimate(axes.back().extent);
  if (axes.size() > 1 && reach > LargestStride(product.left, pixel.var))
    std::swap(axes.back(), axes[axes.size() - 2]);
  return product;
}

}  // namespace

LineProduct::LineProduct(const Computation& computation, Contraction product, te::Axis pixel,
                         TileShape tile, Draft& draft)
    : product_(WithOrderedReduction(std::move(product), pixel)),
      pixel_(std::move(pixel)),
      tile_(tile),
      panels_(computation, product_, tile.columns(), 1, draft) {}

void LineProduct::Multiply(tir::Builder& code, const tir::VarMap& line, const Expr& panel,
                           int columns, const Sink& sink) const {
  TileProduct operands{
      {}, pixel_.var, tir::Substitute(product_.left, line), tir::Var("column"), {}};
  operands.right = panels_.Packed({}, panel, VarsOf(product_.reduction), operands.column);
  operands.reduction = MergeAxes(product_.reduction, {&operands.left, &operands.right});

  const RowTiling tiling(pixel_.extent, tile_.rows);
  code.Serial("tile", tiling.count(), [&](const Expr& tile) {
    MultiplyTile(code, operands, tiling, tile, columns, tile_.lanes,
                 [&](int row, const Expr& column, const Expr& sum) {
                   tir::VarMap point =
                       AxesAt({pixel_, product_.column},
                              {tiling.Start(tile) + row, panel * tile_.columns() + column}, line);
                   point[product_.total] = sum;
                   sink(point, tir::Substitute(product_.result, point));
                 });
  });
}

}  // namespace tvm::kernels::cpu
