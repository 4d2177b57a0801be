#include "te/user_definition.h"

#include "ir/script.h"
#include "support/error.h"
#include "te/name_large_values.h"
#include "tir/traverse.h"

namespace tvm::te {
namespace {

using ir::Quoted;
using tir::Expr;
using Vars = ir::IdentitySet<tir::Var>;

/// The variables that have a value when the function is called.
Vars KnownVariables(const std::vector<tir::Param>& params) {
  Vars known;
  for (const tir::Param& param : params) {
    if (const auto* var = std::get_if<tir::Var>(&param)) {
      known.insert(*var);
      continue;
    }
    for (const Expr& extent : std::get<tir::Buffer>(param)->shape) {
      if (extent.As<tir::Variable>() != nullptr) known.insert(tir::Var::From(extent));
    }
  }
  return known;
}

void RequireKnown(const Expr& expr, const Vars& known, const tir::Buffer& user) {
  for (const tir::Var& var : tir::FreeVars(expr)) {
    if (known.contains(var)) continue;
    throw InvalidInput(
        "create_prim_func: ", Quoted(user->name), " uses the variable ", Quoted(var->name),
        ", which has no value there. A reduction axis must be reduced over, and a te.var must be "
        "in the list, or be a whole dimension of a tensor that is");
  }
}

void CheckExtent(const Expr& extent, const Vars& known, const tir::Buffer& user) {
  RequireKnown(extent, known, user);
  tir::VisitExprs(extent, [&](const Expr& expr) {
    if (expr.As<tir::Load>() == nullptr) return;
    throw Unsupported("create_prim_func: the extent ", extent, " of ", Quoted(user->name),
                      " reads a tensor. Use a te.var, or reduce over a fixed axis with where=");
  });
}

void CheckStage(const Stage& stage, Vars known, const ir::IdentitySet<tir::Buffer>& readable) {
  for (const Expr& extent : stage.output->shape) CheckExtent(extent, known, stage.output);
  for (const Axis& axis : stage.reduction_axes) {
    for (const tir::Var& spatial : stage.axes) {
      if (!tir::Uses(axis.extent, spatial)) continue;
      throw Unsupported("create_prim_func: in ", Quoted(stage.output->name), ", the extent of ",
                        Quoted(axis.var->name), " depends on ", Quoted(spatial->name),
                        ". Reduce over a fixed axis with where=");
    }
    CheckExtent(axis.extent, known, stage.output);
  }
  known.insert(stage.axes.begin(), stage.axes.end());
  for (const Axis& axis : stage.reduction_axes) known.insert(axis.var);
  RequireKnown(stage.value, known, stage.output);
  tir::VisitExprs(stage.value, [&](const Expr& expr) {
    const auto* load = expr.As<tir::Load>();
    if (load == nullptr || readable.contains(load->buffer)) return;
    throw InvalidInput("create_prim_func: ", Quoted(stage.output->name), " reads ",
                       Quoted(load->buffer->name), ", which is not in the list. Add it");
  });
}

void Check(const UserDefinition& definition) {
  const Vars known = KnownVariables(definition.params);
  std::unordered_set<const void*> listed;
  ir::IdentitySet<tir::Buffer> readable;
  for (const tir::Param& param : definition.params) {
    std::visit(
        [&](const auto& object) {
          if (listed.insert(object.get()).second) return;
          throw InvalidInput("create_prim_func: ", Quoted(object->name), " is in the list twice");
        },
        param);
    if (const auto* buffer = std::get_if<tir::Buffer>(&param)) {
      readable.insert(*buffer);
      for (const Expr& extent : (*buffer)->shape) CheckExtent(extent, known, *buffer);
    }
  }
  for (const Stage& stage : definition.stages) {
    CheckStage(stage, known, readable);
    readable.insert(stage.output);
  }
}

}  // namespace

tir::PrimFunc CreatePrimFunc(const UserDefinition& definition) {
  UserDefinition wide = WidenIndices(definition);
  // The extent of a window such as (i, i + 3) only seems to depend on i.
  for (Stage& stage : wide.stages) {
    for (Axis& axis : stage.reduction_axes) axis.extent = arith::Simplify(axis.extent);
  }
  Check(wide);
  Definition guarded;
  for (Stage& stage : wide.stages) {
    stage.value = NameLargeValues(stage.value);
    guarded.stages.push_back(GuardReads(stage));
  }
  return CreatePrimFunc(guarded, std::move(wide.params));
}

}  // namespace tvm::te
