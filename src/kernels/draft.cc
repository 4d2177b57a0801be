#include "kernels/draft.h"

#include "tir/op.h"

namespace tvm::kernels {

tir::Expr Prepared::operator()(const std::vector<tir::Expr>& indices) const {
  return storage({tir::Flatten(indices, shape)});
}

Prepared Draft::Prepare(const Computation& source, const std::string& tensor_name,
                        const std::vector<te::Axis>& axes, const tir::Expr& value) {
  te::Stage stage{tir::Buffer(tensor_name, value.dtype(), ExtentsOf(axes)), {}, value};
  for (const te::Axis& axis : axes) stage.axes.push_back(axis.var);
  const std::vector<tir::Expr>& shape = stage.output->shape;
  tir::Buffer storage(tensor_name, value.dtype(), {arith::Simplify(tir::Product(shape))});
  preparations.push_back(Simplified(
      Computation{source.inputs, {stage}, storage, {tir::Flatten(VarsOf(axes), shape)}}));
  return {storage, shape};
}

}  // namespace tvm::kernels
