#include "lower/gpu/hoist_collectives.h"

#include <algorithm>

#include "arith/access.h"
#include "lower/gpu/divergence.h"
#include "support/error.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

class Hoister {
 public:
  explicit Hoister(const Grid& grid) : divergence_(grid) {}

  /// `stmt`, with effect only in the threads where `active` holds. That reads no memory.
  Stmt Rewrite(const Stmt& stmt, const Expr& active) {
    if (!HasCollective(stmt)) return IsInt(active, 1) ? stmt : If{{}, active, stmt};
    if (const auto* instruction = stmt.As<Instruction>()) {
      const bool shuffles = instruction->op == InstructionOp::kShuffleXor;
      return shuffles && !IsInt(active, 1) ? Shuffle(*instruction, active) : stmt;
    }
    if (const auto* sequence = stmt.As<Sequence>()) return RewriteRuns(sequence->stmts, active);
    if (const auto* branch = stmt.As<If>()) return RewriteBranch(*branch, active);
    const Stmt guarded = MapChildren(
        stmt, [](const Stmt& child) { return child; },
        [&](const Expr& child) { return Protected(child, active); });
    if (const auto* bind = guarded.As<Bind>()) {
      divergence_.Define(bind->var, divergence_.Of(bind->value));
    }
    if (divergence_.OfControl(guarded).any()) {
      const auto* loop = stmt.As<For>();
      throw Unsupported("threads must wait for one another inside ",
                        loop ? Text("the loop ", loop->var) : "a while loop",
                        ", but do not all run it equally often.");
    }
    return MapChildren(
        guarded, [&](const Stmt& child) { return Rewrite(child, active); },
        [](const Expr& child) { return child; });
  }

 private:
  static Expr Protected(const Expr& expr, const Expr& active) {
    return arith::ReadsMemory(expr) ? IfThenElse(active, expr, Const(expr.dtype(), 0)) : expr;
  }

  /// Statements between two collectives share one branch.
  Stmt RewriteRuns(const std::vector<Stmt>& stmts, const Expr& active) {
    std::vector<Stmt> runs;
    for (auto first = stmts.begin(); first != stmts.end();) {
      const auto end = std::max(std::find_if(first, stmts.end(), HasCollective), first + 1);
      runs.push_back(Rewrite(MakeSequence({first, end}), active));
      first = end;
    }
    return MakeSequence(std::move(runs));
  }

  Stmt RewriteBranch(const If& branch, const Expr& active) {
    const Expr condition = Protected(branch.condition, active);
    const Axes axes = divergence_.Of(condition);
    const bool has_else = branch.else_case.defined();
    if (axes.none()) {
      return If{{},
                condition,
                Rewrite(branch.then_case, active),
                has_else ? Rewrite(branch.else_case, active) : Stmt()};
    }
    // The branch may store to what its condition reads.
    Builder code;
    const Expr taken = arith::ReadsMemory(condition) ? code.Bind("taken", condition) : condition;
    if (const Var name = Var::From(taken); name.defined()) divergence_.Define(name, axes);
    code.Append(Rewrite(branch.then_case, active && taken));
    if (has_else) code.Append(Rewrite(branch.else_case, active && !taken));
    return code.Finish();
  }

  static Stmt Shuffle(const Instruction& shuffle, const Expr& active) {
    const Load& result = *PlaceOf(shuffle.args[0]);
    Builder code;
    const Buffer received = code.Allocate("received", result.dtype, {1});
    code.Instruction(shuffle.op, {AddressOf(received({0})), Protected(shuffle.args[1], active),
                                  shuffle.args[2]});
    code.If(active, [&] { code.Store(result.buffer, result.indices, received({0})); });
    return code.Finish();
  }

  Divergence divergence_;
};

}  // namespace

bool HasCollective(const Stmt& stmt) {
  bool found = IsInstruction(stmt, InstructionOp::kBarrier) ||
               IsInstruction(stmt, InstructionOp::kShuffleXor);
  ForEachChild(
      stmt, [&](const Stmt& child) { found = found || HasCollective(child); }, [](const Expr&) {});
  return found;
}

PrimFunc HoistCollectives(const PrimFunc& kernel) {
  if (!HasCollective(kernel->body)) return kernel;
  Grid grid = Grid::Of(kernel->body);
  grid.body = Hoister(grid).Rewrite(grid.body, BoolConst(true));
  return kernel.WithBody(grid.Nest());
}

}  // namespace tvm::lower
