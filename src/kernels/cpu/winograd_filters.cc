#include "kernels/cpu/winograd_filters.h"

#include "kernels/cpu/words.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

WinogradFilters::WinogradFilters(const Computation& computation, const Convolution3x3& convolution,
                                 const WinogradTransform& transform, int width, Draft& draft)
    : convolution_(convolution),
      channels_per_word_(convolution.contraction.total.dtype().bytes() /
                         convolution.contraction.left.dtype().bytes()),
      word_{tir::Var("k"), convolution.channel.extent / channels_per_word_},
      panels_(tir::CeilDiv(convolution.contraction.column.extent, width)) {
  const Contraction& product = convolution.contraction;
  te::Axis panel{tir::Var("panel"), panels_};
  te::Axis i{tir::Var("i"), transform.products()};
  te::Axis j{tir::Var("j"), transform.products()};
  te::Axis offset{tir::Var("column"), width};
  Expr column = panel.var * width + offset.var;
  Expr sum = tir::Const(DataType::Float(64), 0);
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) {
      // Columns past the last repeat it, and are never stored.
      tir::VarMap tap = AxesAt({convolution.taps[0], convolution.taps[1], product.column},
                               {a, b, tir::Min(column, product.column.extent - 1)});
      sum = sum + transform.FilterWeight(i.var, a) * transform.FilterWeight(j.var, b) *
                      tir::CastTo(sum.dtype(), tir::Substitute(product.right, tap));
    }
  }
  std::vector<te::Axis> axes = product.batch;
  axes.insert(axes.end(), {panel, i, j, word_, offset});
  packed_ =
      draft.Prepare(computation, "filters", axes, WordOf(tir::CastTo(product.left.dtype(), sum)));
}

Expr WinogradFilters::WordOf(const Expr& operand) const {
  auto element = [&](int i) {
    return tir::Substitute(operand,
                           {{convolution_.channel.var, word_.var * channels_per_word_ + i}});
  };
  return convolution_.in_integers() ? JoinWord(operand.dtype(), element) : element(0);
}

Expr WinogradFilters::At(std::vector<Expr> batch, const Expr& panel, const Expr& factor,
                         const Expr& word, const Expr& column) const {
  batch.insert(batch.end(), {panel, 0, factor, word, column});
  return packed_(batch);
}

}  // namespace tvm::kernels::cpu
