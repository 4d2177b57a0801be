#include "te/read_definition.h"

#include "ir/script.h"
#include "support/error.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::te {
namespace {

using tir::Expr;

/// Undoes the guard that makes a reduction run at least once, which would hide its pattern.
Stage WithEmptyReduction(const Stage& guarded) {
  const auto* choice = guarded.value.As<tir::Call>();
  if (choice == nullptr || choice->op != tir::Intrinsic::kIfThenElse) return guarded;
  Stage stage = guarded;
  stage.value = choice->args[1];
  Expr has_terms = tir::BoolConst(true);
  for (Axis& axis : stage.reduction_axes) {
    const Expr extent = axis.extent;
    const auto* larger = extent.As<tir::Binary>();
    if (larger == nullptr || larger->op != tir::BinaryOp::kMax || !tir::IsInt(larger->b, 1))
      continue;
    has_terms = has_terms && 0 < larger->a;
    axis.extent = tir::Max(larger->a, 0);
  }
  const Expr identity = IdentityOf(*stage.reducer, stage.output->dtype);
  const Expr guarded_again = tir::IfThenElse(has_terms, stage.value, identity);
  return tir::StructuralEqual(guarded_again, guarded.value) ? stage : guarded;
}

Stage ReadStage(const tir::Block& block) {
  const auto refusal = [&] {
    return Unsupported("the block ", ir::Quoted(block.name), " is not a te.compute");
  };
  const auto* store = block.body.As<tir::Store>();
  if (store == nullptr) throw refusal();
  Stage stage{store->buffer, {}, store->value};
  for (const tir::IterVar& iter : block.iters) {
    if (iter.kind == tir::IterKind::kReduce) {
      stage.reduction_axes.push_back({iter.var, iter.extent});
    } else {
      stage.axes.push_back(iter.var);
    }
  }
  if (!tir::StructuralEqual(store->indices, {stage.axes.begin(), stage.axes.end()}))
    throw refusal();
  if (!block.init.defined()) return stage;

  const Expr total = stage.output(store->indices);
  const auto* start = block.init.As<tir::Store>();
  // Adding an integer 0 has folded away.
  if (start != nullptr && tir::StructuralEqual(store->value, total))
    return {stage.output, stage.axes, start->value};
  const auto* step = store->value.As<tir::Binary>();
  if (step == nullptr || !tir::StructuralEqual(step->a, total)) throw refusal();
  stage.reducer = step->op;
  stage.value = step->b;
  return WithEmptyReduction(stage);
}

}  // namespace

Definition ReadDefinition(const tir::PrimFunc& func) {
  Definition definition;
  ir::IdentitySet<tir::Buffer> written;
  tir::VisitStmts(func->body, [&](const tir::Stmt& stmt) {
    if (const auto* block = stmt.As<tir::Block>())
      written.insert(definition.stages.emplace_back(ReadStage(*block)).output);
  });
  for (const tir::Param& param : func->params) {
    if (const auto* buffer = std::get_if<tir::Buffer>(&param))
      (written.contains(*buffer) ? definition.outputs : definition.inputs).push_back(*buffer);
  }
  return definition;
}

}  // namespace tvm::te
