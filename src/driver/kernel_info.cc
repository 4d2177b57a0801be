#include "driver/kernel_info.h"

#include "codegen/packed_arguments.h"
#include "runtime/abi.h"
#include "support/text.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::driver {
namespace {

/// A buffer whose address is taken counts as written, unless it is a packed function's input.
ir::IdentitySet<tir::Buffer> WrittenBuffers(const tir::Stmt& body) {
  ir::IdentitySet<tir::Buffer> written;
  tir::VisitStmts(body, [&](const tir::Stmt& stmt) {
    if (const auto* store = stmt.As<tir::Store>()) written.insert(store->buffer);
  });
  const tir::Stmt without_inputs = tir::RewriteExprs(body, [](const tir::Expr& expr) {
    const tir::Call* tensor = tir::AsCallOf(expr, tir::Intrinsic::kPackedTensor);
    return tensor != nullptr && tir::IsInt(tensor->args[1], 0) ? tensor->args[1] : expr;
  });
  tir::VisitExprs(without_inputs, [&](const tir::Expr& expr) {
    const tir::Call* call = tir::AsCallOf(expr, tir::Intrinsic::kAddressOf);
    if (call == nullptr) return;
    written.insert(call->args[0].As<tir::Load>()->buffer);
  });
  return written;
}

}  // namespace

runtime::FunctionInfo DescribeKernel(const std::string& name, const tir::PrimFunc& func) {
  const ir::IdentitySet<tir::Buffer> written = WrittenBuffers(func->body);
  runtime::FunctionInfo info{name, Text(runtime::abi::kFunctionPrefix, name), {}};
  for (const tir::Param& param : func->params) {
    if (const auto* buffer = std::get_if<tir::Buffer>(&param)) {
      info.parameters.push_back({(*buffer)->name, written.contains(*buffer)});
    } else {
      info.parameters.push_back({std::get<tir::Var>(param)->name});
    }
  }
  if (codegen::ReturnsLastParameter(func)) info.parameters.pop_back();
  return info;
}

}  // namespace tvm::driver
