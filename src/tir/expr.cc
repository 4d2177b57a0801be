#include "tir/expr.h"

#include "tir/op.h"

namespace tvm::tir {

Expr::Expr(int64_t value) : Handle(IntImm{{kIndexType}, value}) {}

Var::Var(std::string name, DataType dtype) : Expr(Variable{{dtype}, std::move(name)}) {}

Var Var::Size(std::string name, int64_t min, int64_t max) {
  return From(Variable{{kIndexType}, std::move(name), min, max});
}

Var Var::From(const Expr& expr) {
  Var var;
  if (expr.As<Variable>() != nullptr) static_cast<Expr&>(var) = expr;
  return var;
}

Buffer::Buffer(std::string name, DataType dtype, std::vector<Expr> shape, Scope scope)
    : Handle(BufferNode{std::move(name), dtype, std::move(shape), scope}) {}

Expr Buffer::operator()(std::vector<Expr> indices) const {
  return MakeLoad(*this, std::move(indices));
}

}  // namespace tvm::tir
