#pragma once

#include <functional>
#include <vector>

#include "ir/identity_map.h"
#include "tir/function.h"

// Reading and rewriting the loop IR. A rewrite returns the same object where nothing changed, and
// derives a changed node's type from its new operands. Buffers' shapes are children of the node
// that declares the buffer, and of no other.

namespace tvm::tir {

using ExprVisitor = std::function<void(const Expr&)>;
using StmtVisitor = std::function<void(const Stmt&)>;
using ExprRewriter = std::function<Expr(const Expr&)>;
using StmtRewriter = std::function<Stmt(const Stmt&)>;
using VarMap = ir::IdentityMap<Var, Expr>;

/// One level: the direct children, without the variables that the node binds.
void ForEachChild(const Expr& expr, const ExprVisitor& visit);
void ForEachChild(const Stmt& stmt, const StmtVisitor& visit_stmt, const ExprVisitor& visit_expr);
Expr MapChildren(const Expr& expr, const ExprRewriter& rewrite);
/// If an `Allocate` or `View` gets a new shape, its body is given the new buffer.
Stmt MapChildren(const Stmt& stmt, const StmtRewriter& rewrite_stmt,
                 const ExprRewriter& rewrite_expr);

/// Every level, children before their parent. A compound expression that occurs several times in
/// one expression is visited once.
void VisitExprs(const Expr& expr, const ExprVisitor& visit);
void VisitExprs(const Stmt& stmt, const ExprVisitor& visit);
void VisitStmts(const Stmt& stmt, const StmtVisitor& visit);
Expr RewriteExprs(const Expr& expr, const ExprRewriter& rewrite);
Stmt RewriteExprs(const Stmt& stmt, const ExprRewriter& rewrite);
Stmt RewriteStmts(const Stmt& stmt, const StmtRewriter& rewrite);

Expr Substitute(const Expr& expr, const VarMap& values);
std::vector<Expr> Substitute(const std::vector<Expr>& exprs, const VarMap& values);
Stmt Substitute(const Stmt& stmt, const VarMap& values);
/// Redirects loads and stores of `from` to `to`, at the same indices.
Stmt ReplaceBuffer(const Stmt& stmt, const Buffer& from, const Buffer& to);
/// A copy in which every variable and buffer that `stmt` binds is a new object.
Stmt RenewBindings(const Stmt& stmt);
Expr RenewBindings(const Expr& expr);

bool Uses(const Expr& expr, const Var& var);
/// The variables that are used but not bound, in order of first use.
std::vector<Var> FreeVars(const Expr& expr);
std::vector<Var> FreeVars(const Stmt& stmt);

}  // namespace tvm::tir
