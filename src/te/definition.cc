#include "te/definition.h"

#include "support/error.h"
#include "te/block_nest.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/spelling.h"
#include "tir/traverse.h"

namespace tvm::te {
namespace {

using tir::Expr;

/// Half-width sums accumulate in float32, which takes a stage of its own.
bool AccumulatesWider(const Stage& stage) {
  const DataType dtype = stage.output->dtype;
  return dtype.is_floating() && dtype.bits() < 32 &&
         (stage.reducer == tir::BinaryOp::kAdd || stage.reducer == tir::BinaryOp::kMul);
}

std::vector<Stage> WidenAccumulators(const std::vector<Stage>& stages) {
  std::vector<Stage> result;
  for (const Stage& stage : stages) {
    result.push_back(stage);
    if (!AccumulatesWider(stage)) continue;
    const tir::Buffer wide(stage.output->name + "_wide", DataType::Float(32), stage.output->shape);
    result.back().output = wide;
    result.back().value = tir::CastTo(wide->dtype, stage.value);
    const Expr element = wide({stage.axes.begin(), stage.axes.end()});
    result.push_back({stage.output, stage.axes, tir::CastTo(stage.output->dtype, element)});
  }
  return result;
}

tir::Stmt LoopNestOf(Stage stage) {
  const std::vector<Expr> element(stage.axes.begin(), stage.axes.end());
  const Expr has_terms = RunAtLeastOnce(stage);
  arith::Analyzer analyzer;
  BindAxes(stage, analyzer);
  Expr value = tir::RenewBindings(ExpandPadding(stage.value, analyzer));
  tir::Stmt init;
  if (stage.reducer) {
    const Expr identity = IdentityOf(*stage.reducer, stage.output->dtype);
    const bool is_reduction = !stage.reduction_axes.empty();
    if (is_reduction) init = tir::MakeStore(stage.output, element, identity);
    value = tir::MakeBinary(*stage.reducer, is_reduction ? stage.output(element) : identity,
                            tir::IfThenElse(has_terms, value, identity));
  }
  return BlockNest(stage.output->name, stage, init, tir::MakeStore(stage.output, element, value));
}

}  // namespace

Expr IdentityOf(tir::BinaryOp reducer, DataType dtype) {
  switch (reducer) {
    case tir::BinaryOp::kAdd:
    case tir::BinaryOp::kOr:
      return tir::IntConst(dtype, 0);
    case tir::BinaryOp::kMul:
      return tir::IntConst(dtype, 1);
    case tir::BinaryOp::kAnd:
      return tir::IntConst(dtype, -1);
    case tir::BinaryOp::kMin:
      return tir::Highest(dtype);
    case tir::BinaryOp::kMax:
      return tir::Lowest(dtype);
    default:
      throw InternalError(tir::NameOf(reducer), " is not a reducer");
  }
}

Expr ValueAt(const Stage& stage, const std::vector<Expr>& indices) {
  if (indices.size() != stage.axes.size()) {
    throw InternalError(stage.output->name, " has the shape ", ListText(stage.output->shape),
                        ", but is given the indices ", ListText(indices));
  }
  tir::VarMap values;
  for (size_t i = 0; i < indices.size(); ++i) values[stage.axes[i]] = indices[i];
  return tir::Substitute(tir::RenewBindings(stage.value), values);
}

Expr ExpandPadding(const Expr& expr) {
  arith::Analyzer analyzer;
  return ExpandPadding(expr, analyzer);
}

Expr ExpandPadding(const Expr& expr, arith::Analyzer& analyzer) {
  return tir::RewriteExprs(expr, [&](const Expr& node) {
    const auto* call = node.As<tir::Call>();
    if (call == nullptr || call->op != tir::Intrinsic::kLoadOr) return node;
    const auto& load = *call->args[0].As<tir::Load>();
    Expr inside = tir::BoolConst(true);
    for (size_t axis = 0; axis < load.indices.size(); ++axis) {
      const Expr& index = load.indices[axis];
      for (const Expr& test : {0 <= index, index < load.buffer->shape[axis]}) {
        if (!analyzer.CanProve(test)) inside = inside && test;
      }
    }
    return tir::IfThenElse(inside, call->args[0], call->args[1]);
  });
}

void BindAxes(const Stage& stage, arith::Analyzer& analyzer) {
  for (size_t i = 0; i < stage.axes.size(); ++i) {
    analyzer.Bind(stage.axes[i], 0, stage.output->shape[i]);
  }
  for (const Axis& axis : stage.reduction_axes) analyzer.Bind(axis.var, 0, axis.extent);
}

tir::PrimFunc CreatePrimFunc(const Definition& definition, std::vector<tir::Param> params) {
  ir::IdentitySet<tir::Buffer> passed;
  for (const tir::Param& param : params) {
    if (const auto* buffer = std::get_if<tir::Buffer>(&param)) passed.insert(*buffer);
  }
  const std::vector<Stage> stages = WidenAccumulators(definition.stages);
  tir::Builder code;
  for (const Stage& stage : stages) {
    if (!passed.contains(stage.output)) code.Append(tir::Allocate{{}, stage.output, {}});
  }
  for (const Stage& stage : stages) code.Append(LoopNestOf(stage));
  return tir::PrimFuncNode{std::move(params), code.Finish(), {{tir::kNoAlias, int64_t{1}}}};
}

tir::PrimFunc CreatePrimFunc(const Definition& definition) {
  std::vector<tir::Param> params(definition.inputs.begin(), definition.inputs.end());
  params.insert(params.end(), definition.outputs.begin(), definition.outputs.end());
  return CreatePrimFunc(definition, std::move(params));
}

}  // namespace tvm::te
