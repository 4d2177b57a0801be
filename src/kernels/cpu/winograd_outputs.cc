#include "kernels/cpu/winograd_outputs.h"

#include "kernels/cpu/loops.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

void StorePatch(tir::Builder& code, const Convolution3x3& convolution, const PatchTotals& patch,
                int lanes, const tir::Buffer& output) {
  const Contraction& product = convolution.contraction;
  const std::optional<SquarePool>& pool = convolution.pool;
  const int stride = pool ? SquarePool::kSide : 1;
  const auto width = static_cast<int>(tir::AsInt(patch.totals->shape[2]).value());

  std::vector<Expr> extents;
  for (size_t axis = 0; axis < 2; ++axis) {
    const te::Axis& position = convolution.positions[axis];
    const Expr& first = patch.corner.at(position.var);
    const Expr left = pool ? pool->squares[axis] - first / stride
                           : tir::CeilDiv(position.extent - first, convolution.dilations[axis]);
    extents.push_back(tir::Min(patch.totals->shape[axis] / stride, left));
  }
  auto point_at = [&](const std::array<Expr, 2>& pixel, const Expr& start, const Expr& lane) {
    tir::VarMap point = patch.corner;
    for (size_t axis = 0; axis < 2; ++axis) {
      Expr& place = point.at(convolution.positions[axis].var);
      place = place + pixel[axis] * convolution.dilations[axis];
    }
    point[product.column.var] = start + lane;
    point[product.total] = patch.totals({pixel[0], pixel[1], start % width + lane});
    return point;
  };
  auto store = [&](const Expr& y, const Expr& x, const Expr& start, const Expr& lane) {
    tir::VarMap point = point_at({y, x}, start, lane);
    if (!pool) {
      code.Store(output, tir::Substitute(product.output_indices, point),
                 tir::Substitute(product.result, point));
      return;
    }
    Expr& total = point[pool->total];
    for (int i = 0; i < stride * stride; ++i) {
      const tir::VarMap within = point_at({y + i / stride, x + i % stride}, start, lane);
      const Expr pixel = code.Bind("pixel", tir::Substitute(product.result, within));
      const Expr term = tir::Substitute(pool->term, {{pool->pixel, pixel}});
      total = i == 0 ? term : code.Bind("total", tir::MakeBinary(pool->reducer, total, term));
    }
    code.Store(output, tir::Substitute(pool->output_indices, point),
               tir::Substitute(pool->result, point));
  };
  InBlock(code, patch.panel, product.column.extent, width, [&](const Expr& start, int count) {
    code.Nest("pixel", extents, [&](const std::vector<Expr>& pixel) {
      InVectors(code, count, lanes, [&](const Expr& lane) {
        store(pixel[0] * stride, pixel[1] * stride, start, lane);
      });
    });
  });
}

}  // namespace tvm::kernels::cpu
