#include "arith/simplify_stmt.h"

#include "support/interrupt.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::arith {
namespace {

using namespace tir;

bool IsEmpty(const Stmt& stmt) {
  if (!stmt.defined()) return true;
  const auto* sequence = stmt.As<Sequence>();
  return sequence && sequence->stmts.empty();
}

class StmtSimplifier {
 public:
  explicit StmtSimplifier(Analyzer& analyzer) : analyzer_(analyzer) {}

  Stmt Rewrite(const Stmt& stmt) {
    CheckInterrupt();
    if (const auto* node = stmt.As<For>()) return RewriteFor(*node);
    if (const auto* node = stmt.As<If>()) return RewriteIf(*node);
    if (const auto* node = stmt.As<Bind>()) {
      return RewriteBind(node->var, Rewrite(node->value), node->body);
    }
    if (const auto* node = stmt.As<Block>()) return RewriteBlock(*node);
    Stmt result = MapChildren(
        stmt, [&](const Stmt& child) { return Rewrite(child); },
        [&](const Expr& child) { return Rewrite(child); });
    if (const auto* node = result.As<Sequence>()) return MakeSequence(node->stmts);
    if (const auto* node = result.As<Assert>(); node && IsInt(node->condition, 1))
      return Sequence{};
    if (const auto* node = result.As<While>(); node && IsInt(node->condition, 0)) return Sequence{};
    if (const auto* node = result.As<Allocate>(); node && IsEmpty(node->body)) return Sequence{};
    return result;
  }

 private:
  Expr Rewrite(const Expr& expr) {
    return analyzer_.Simplify(aliases_.empty() ? expr : Substitute(expr, aliases_));
  }

  Stmt RewriteAssuming(const Expr& condition, Stmt stmt) {
    if (stmt.defined()) analyzer_.Assuming(condition, [&] { stmt = Rewrite(stmt); });
    return stmt;
  }

  Stmt RewriteFor(For loop) {
    loop.min = Rewrite(loop.min);
    loop.extent = Rewrite(loop.extent);
    if (IsInt(loop.extent, 1)) return RewriteBind(loop.var, loop.min, loop.body);
    if (analyzer_.CanProve(loop.extent <= 0)) return Sequence{};
    analyzer_.Scoped([&] {
      analyzer_.Bind(loop.var, loop.min, loop.extent);
      loop.body = Rewrite(loop.body);
    });
    return IsEmpty(loop.body) ? loop.body : loop;
  }

  Stmt RewriteIf(const If& node) {
    Expr condition = Rewrite(node.condition);
    if (auto truth = AsInt(condition)) {
      const Stmt& taken = *truth ? node.then_case : node.else_case;
      return taken.defined() ? Rewrite(taken) : Sequence{};
    }
    Stmt then_case = RewriteAssuming(condition, node.then_case);
    Stmt else_case = RewriteAssuming(!condition, node.else_case);
    if (!IsEmpty(else_case)) return If{{}, condition, then_case, else_case};
    return IsEmpty(then_case) ? then_case : If{{}, condition, then_case};
  }

  /// `value` is already simplified.
  Stmt RewriteBind(const Var& var, const Expr& value, Stmt body) {
    if (value.As<Variable>() || value.As<IntImm>() || value.As<FloatImm>()) {
      aliases_[var] = value;
      body = Rewrite(body);
      aliases_.erase(var);
      return body;
    }
    analyzer_.Scoped([&] {
      analyzer_.BindValue(var, value);
      body = Rewrite(body);
    });
    return Bind{{}, var, value, body};
  }

  Stmt RewriteBlock(Block block) {
    if (block.predicate.defined()) block.predicate = Rewrite(block.predicate);
    for (IterVar& iter : block.iters) {
      iter.extent = Rewrite(iter.extent);
      iter.value = Rewrite(iter.value);
    }
    analyzer_.Scoped([&] {
      for (const IterVar& iter : block.iters) analyzer_.Bind(iter.var, 0, iter.extent);
      if (block.init.defined()) block.init = Rewrite(block.init);
      block.body = Rewrite(block.body);
    });
    return block;
  }

  Analyzer& analyzer_;
  VarMap aliases_;
};

}  // namespace

Stmt Simplify(const Stmt& stmt, Analyzer& analyzer) {
  return StmtSimplifier(analyzer).Rewrite(stmt);
}

Stmt Simplify(const Stmt& stmt) {
  Analyzer analyzer;
  return Simplify(stmt, analyzer);
}

}  // namespace tvm::arith
