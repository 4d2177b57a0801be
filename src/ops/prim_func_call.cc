#include "ops/prim_func_call.h"

#include <algorithm>

#include "ir/script.h"
#include "ops/operands.h"
#include "ops/user_operator.h"
#include "te/read_definition.h"
#include "tir/traverse.h"

namespace tvm::ops {
namespace {

using graph::Value;

std::vector<Tensor> BuffersOf(const tir::PrimFunc& func) {
  std::vector<Tensor> buffers;
  for (const tir::Param& param : func->params)
    if (const auto* buffer = std::get_if<Tensor>(&param)) buffers.push_back(*buffer);
  return buffers;
}

tir::VarMap ValuesOf(const tir::PrimFunc& func, const Exprs& sizes) {
  tir::VarMap values;
  for (size_t i = 0; i < sizes.size(); ++i)
    values[std::get<tir::Var>(func->params.at(i))] = sizes[i];
  return values;
}

/// The attribute "function" takes the "sizes", then the inputs, and then the outputs.
graph::Procedure AsWritten(Operands& operands) {
  const auto& func = operands.attributes.Get<tir::PrimFunc>("function");
  const tir::VarMap values = ValuesOf(func, operands.attributes.Get<Exprs>("sizes"));
  graph::Procedure procedure;
  procedure.updates_in_place = Flag(operands, "in_place");
  const size_t read = operands.inputs.size() - (procedure.updates_in_place ? 1 : 0);
  std::vector<tir::Param> params;
  tir::Stmt body = tir::Substitute(func->body, values);
  for (const Tensor& buffer : BuffersOf(func)) {
    Shape shape = tir::Substitute(buffer->shape, values);
    for (Expr& size : shape) size = arith::Simplify(size);
    const Tensor sized(buffer->name, buffer->dtype, shape);
    body = tir::ReplaceBuffer(body, buffer, sized);
    if (params.size() >= read) procedure.outputs.push_back({sized->dtype, shape});
    params.emplace_back(sized);
  }
  procedure.func = tir::PrimFuncNode{std::move(params), body};
  return procedure;
}

const Operator kCallTir{.name = "call_tir", .procedure = AsWritten};

/// Other nodes share the inputs, and a constant lies in memory that cannot be written.
void RefuseWrites(const tir::Stmt& body, const std::vector<Tensor>& inputs) {
  tir::VisitStmts(body, [&](const tir::Stmt& stmt) {
    const auto* store = stmt.As<tir::Store>();
    if (store == nullptr) return;
    if (std::any_of(inputs.begin(), inputs.end(),
                    [&](const Tensor& input) { return input.same_as(store->buffer); })) {
      throw InvalidInput("the function writes its input ", ir::Quoted(store->buffer->name),
                         ". Its outputs must come last, or else use call_tir_inplace");
    }
  });
}

}  // namespace

std::vector<Operator> PrimFuncOperators() { return {kCallTir}; }

std::vector<Value> EmitPrimFuncCall(graph::Builder& builder, const PrimFuncCall& call) {
  std::vector<Tensor> buffers = BuffersOf(call.func);
  std::vector<Value> inputs = call.inputs;
  auto read = std::ssize(inputs);
  if (call.updated_input) {
    const auto updated = static_cast<std::ptrdiff_t>(*call.updated_input);
    std::rotate(buffers.begin() + updated, buffers.begin() + updated + 1, buffers.begin() + read--);
    std::rotate(inputs.begin(), inputs.begin() + updated, inputs.begin() + updated + 1);
  }
  RefuseWrites(call.func->body, {buffers.begin(), buffers.begin() + read});

  tir::PrimFuncNode ordered{{}, call.func->body, call.func->attrs};
  Exprs sizes;
  for (const auto& [variable, value] : call.values) {
    ordered.params.emplace_back(variable);
    sizes.push_back(tir::CastTo(variable.dtype(), value));
  }
  ordered.params.insert(ordered.params.end(), buffers.begin(), buffers.end());
  const tir::PrimFunc func = ordered;

  if (!call.updated_input && !call.has_effect && FitsUserOperator(func) &&
      te::ReadDefinition(func).inputs.size() == inputs.size()) {
    const tir::VarMap values = ValuesOf(func, sizes);
    for (const tir::Assert& check : te::ChecksOf(func)) {
      builder.Require(tir::Substitute(check.condition, values), check.message,
                      tir::Substitute(check.values, values));
    }
    return EmitUserOperator(builder, func, inputs, sizes);
  }
  return builder.EmitAll(kCallTir, inputs,
                         {{"function", func},
                          {"sizes", sizes},
                          {"in_place", int64_t{call.updated_input ? 1 : 0}},
                          {"has_effect", int64_t{call.has_effect ? 1 : 0}}});
}

}  // namespace tvm::ops
