#include "ir/script.h"
#include "support/error.h"
#include "te/read_definition.h"
#include "te/user_definition.h"
#include "tir/traverse.h"

namespace tvm::te {
namespace {

using ir::Quoted;
using tir::Expr;
using Vars = ir::IdentitySet<tir::Var>;
using Buffers = ir::IdentitySet<tir::Buffer>;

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

template <typename Code>
void RequireKnown(const Code& code, const Vars& known, const tir::Buffer& user) {
  for (const tir::Var& var : tir::FreeVars(code)) {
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

void RequireReadable(const tir::Buffer& read, const Buffers& readable, const tir::Buffer& user) {
  if (readable.contains(read)) return;
  throw InvalidInput("create_prim_func: ", Quoted(user->name), " reads ", Quoted(read->name),
                     ", which is not in the list. Add it");
}

void Check(const Stage& stage, Vars known, const Buffers& readable) {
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
  for (const tir::Buffer& read : BuffersReadBy(stage))
    RequireReadable(read, readable, stage.output);
}

void Check(const Fold& fold, const Vars& known, const Buffers& readable) {
  for (size_t i = 0; i < fold.stages.size(); ++i) {
    const Stage& stage = fold.stages[i];
    Check(stage, known, readable);
    Check(Stage{stage.output, stage.axes, fold.initial[i]}, known, readable);
  }
}

void Check(const Scan& scan, const Vars& known, Buffers readable) {
  for (const Scan::State& state : scan.states) {
    for (const Expr& extent : state.output->shape) CheckExtent(extent, known, state.output);
    RequireReadable(state.init, readable, state.output);
    RequireReadable(state.update, readable, state.output);
    readable.insert(state.placeholder);
  }
  for (const Stage& stage : scan.cell) Check(stage, known, readable);
}

void Check(const Extern& step, const Vars& known, Buffers readable) {
  for (const tir::Buffer& output : step.outputs) {
    for (const Expr& extent : output->shape) CheckExtent(extent, known, output);
  }
  const tir::Buffer& user = step.outputs.at(0);
  RequireKnown(step.body, known, user);
  tir::VisitStmts(step.body, [&](const tir::Stmt& stmt) {
    if (const auto* allocate = stmt.As<tir::Allocate>()) readable.insert(allocate->buffer);
    if (const auto* view = stmt.As<tir::View>()) readable.insert(view->buffer);
  });
  for (const tir::Buffer& buffer : TouchedBuffers(step.body))
    RequireReadable(buffer, readable, user);
}

}  // namespace

void CheckScopes(const UserDefinition& definition) {
  const Vars known = KnownVariables(definition.params);
  std::unordered_set<const void*> listed;
  Buffers readable;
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
  for (const UserStep& step : definition.steps) {
    for (const tir::Buffer& output : OutputsOf(step)) readable.insert(output);
    std::visit([&](const auto& kind) { Check(kind, known, readable); }, step);
  }
}

}  // namespace tvm::te
