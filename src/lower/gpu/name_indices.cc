#include "lower/gpu/name_indices.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// One value, however often it is spelled.
struct Piece {
  int users = 0;
  size_t depth = 0;  ///< How many of the enclosing bindings it needs.
  bool is_leaf = false;
  Var name{};
};

bool IsMovable(const Expr& expr) {
  if (!expr.dtype().is_int() || !expr.dtype().is_scalar()) return false;
  const auto* binary = expr.As<Binary>();
  if (!binary) return expr.As<Cast>() != nullptr;
  const bool may_trap = (binary->op >= BinaryOp::kDiv && binary->op <= BinaryOp::kFloorMod) ||
                        binary->op >= BinaryOp::kShiftLeft;
  return !may_trap || binary->b.As<IntImm>();
}

/// Moving `x + 1` out would only cost a register: an address takes a constant for nothing.
bool AddsConstant(const Expr& expr) {
  const auto* binary = expr.As<Binary>();
  return binary && (binary->op == BinaryOp::kAdd || binary->op == BinaryOp::kSub) &&
         binary->b.As<IntImm>();
}

Var BoundBy(const Stmt& stmt) {
  if (const auto* loop = stmt.As<For>()) return loop->var;
  const auto* bind = stmt.As<Bind>();
  return bind ? bind->var : Var();
}

class IndexNamer {
 public:
  Stmt Name(const Stmt& body) {
    for (const Var& var : FreeVars(body)) Declare(var, 0);
    Count(body, 0);
    return InNewScope(body);
  }

 private:
  void Declare(const Var& var, size_t depth) {
    piece_of_[var] = &leaves_.emplace(var, Piece{0, depth, true}).first->second;
  }

  void Count(const Stmt& stmt, size_t depth) {
    const Var var = BoundBy(stmt);
    if (var.defined()) Declare(var, ++depth);
    ForEachChild(
        stmt, [&](const Stmt& child) { Count(child, depth); },
        [&](const Expr& child) { Use(Identify(child)); });
  }

  static void Use(Piece* piece) {
    if (piece) ++piece->users;
  }

  /// Null unless it is arithmetic on constants and on variables that statements bind.
  Piece* Identify(const Expr& expr) {
    if (const auto found = piece_of_.find(expr); found != piece_of_.end()) return found->second;
    if (const auto* constant = expr.As<IntImm>()) {
      Piece& piece = pieces_[{-2, constant->dtype.bits(), constant->value, nullptr, nullptr}];
      piece.is_leaf = true;
      return &piece;
    }
    std::vector<Piece*> operands;
    ForEachChild(expr, [&](const Expr& child) { operands.push_back(Identify(child)); });
    Piece* piece = nullptr;
    bool is_new = true;
    if (IsMovable(expr) && std::ranges::count(operands, nullptr) == 0) {
      const int op = expr.As<Binary>() ? static_cast<int>(expr.As<Binary>()->op) : -1;
      const auto [place, inserted] =
          pieces_.try_emplace({op, expr.dtype().bits(), 0, operands.front(), operands.back()});
      piece = &place->second;
      piece->depth = std::max(operands.front()->depth, operands.back()->depth);
      is_new = inserted || AddsConstant(expr);
    }
    if (is_new) std::ranges::for_each(operands, Use);
    return piece_of_[expr] = piece;
  }

  Stmt InNewScope(const Stmt& stmt) {
    scopes_.emplace_back();
    Stmt result = Rewrite(stmt);
    for (auto name = scopes_.back().rbegin(); name != scopes_.back().rend(); ++name) {
      result = Bind{{}, name->first, name->second, result};
    }
    scopes_.pop_back();
    return result;
  }

  Stmt Rewrite(const Stmt& stmt) {
    const bool binds = BoundBy(stmt).defined();
    return MapChildren(
        stmt, [&](const Stmt& child) { return binds ? InNewScope(child) : Rewrite(child); },
        [&](const Expr& child) { return Rewrite(child); });
  }

  Expr Rewrite(const Expr& expr) {
    Piece* piece = Identify(expr);
    if (piece && piece->is_leaf) return expr;
    if (piece && piece->name.defined()) return piece->name;
    if (const auto found = done_.find(expr); found != done_.end()) return found->second;
    const Expr result = MapChildren(expr, [&](const Expr& child) { return Rewrite(child); });
    if (!piece || piece->users < 2 || AddsConstant(expr)) return done_[expr] = result;
    piece->name = Var("index", expr.dtype());
    scopes_[piece->depth].emplace_back(piece->name, result);
    return piece->name;
  }

  /// By operation, bits, constant and operands. Nothing iterates over it.
  std::map<std::tuple<int, int, int64_t, const Piece*, const Piece*>, Piece> pieces_;
  ir::IdentityMap<Var, Piece> leaves_;
  ir::IdentityMap<Expr, Piece*> piece_of_;
  ir::IdentityMap<Expr, Expr> done_;
  std::vector<std::vector<std::pair<Var, Expr>>> scopes_;
};

}  // namespace

Stmt NameCommonIndices(const Stmt& body) { return IndexNamer().Name(body); }

}  // namespace tvm::lower
