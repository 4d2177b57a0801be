#include "te/block_nest.h"

#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::te {

std::vector<Axis> OutputAxes(const Stage& stage) {
  std::vector<Axis> axes;
  for (size_t i = 0; i < stage.axes.size(); ++i)
    axes.push_back({stage.axes[i], stage.output->shape[i]});
  return axes;
}

tir::Expr RunAtLeastOnce(Stage& stage) {
  tir::Expr has_terms = tir::BoolConst(true);
  if (stage.reduction_axes.empty()) return has_terms;
  arith::Analyzer analyzer;
  for (const Axis& axis : OutputAxes(stage)) analyzer.Bind(axis.var, 0, axis.extent);
  for (Axis& axis : stage.reduction_axes) {
    if (analyzer.CanProve(0 < axis.extent)) continue;
    has_terms = has_terms && 0 < axis.extent;
    axis.extent = tir::Max(axis.extent, 1);
  }
  return has_terms;
}

tir::Stmt BlockNest(const std::string& name, const Stage& stage, const tir::Stmt& init,
                    const tir::Stmt& body) {
  tir::Block block{{}, name, {}, tir::BoolConst(true), {}, {}};
  tir::VarMap block_vars;
  const auto add_axes = [&](const std::vector<Axis>& axes, tir::IterKind kind) {
    for (const Axis& axis : axes) {
      block.iters.push_back(
          {tir::Var("v_" + axis.var->name), axis.extent, kind, tir::Var(axis.var->name)});
      block_vars[axis.var] = block.iters.back().var;
    }
  };
  add_axes(OutputAxes(stage), tir::IterKind::kSpatial);
  add_axes(stage.reduction_axes, tir::IterKind::kReduce);
  if (init.defined()) block.init = tir::Substitute(init, block_vars);
  block.body = tir::Substitute(body, block_vars);

  tir::Stmt nest = block;
  for (auto iter = block.iters.rbegin(); iter != block.iters.rend(); ++iter) {
    nest = tir::For{{}, tir::Var::From(iter->value), 0, iter->extent, tir::ForKind::kSerial, nest};
  }
  return nest;
}

}  // namespace tvm::te
