#include "kernels/draft.h"

namespace tvm::kernels {

tir::Buffer Draft::Prepare(const Computation& source, const std::string& tensor_name,
                           const std::vector<te::Axis>& axes, const tir::Expr& value) {
  te::Stage stage{tir::Buffer(tensor_name, value.dtype(), ExtentsOf(axes)), {}, value};
  for (const te::Axis& axis : axes) stage.axes.push_back(axis.var);
  tir::Buffer output(tensor_name, value.dtype(), ExtentsOf(axes));
  preparations.push_back(Simplified(Computation{source.inputs, {stage}, output, VarsOf(axes)}));
  return output;
}

}  // namespace tvm::kernels
