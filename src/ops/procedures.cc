#include "ops/procedures.h"

namespace tvm::ops {

Procedure FinishProcedure(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs,
                          tir::Builder& code) {
  Procedure procedure;
  std::vector<tir::Param> params(inputs.begin(), inputs.end());
  for (const Tensor& output : outputs) {
    procedure.outputs.push_back({output->dtype, output->shape});
    params.emplace_back(output);
  }
  procedure.func = tir::PrimFuncNode{std::move(params), code.Finish()};
  return procedure;
}

void ForEachLine(tir::Builder& code, const Shape& shape, int axis,
                 const tir::Builder::NestBody& body) {
  const Shape lines = WithoutAxis(shape, axis);
  code.Parallel("line", tir::Product(lines),
                [&](const Expr& line) { body(tir::Unflatten(line, lines)); });
}

}  // namespace tvm::ops
