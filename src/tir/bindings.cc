#include "tir/fields.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::tir {
namespace {

/// Calls `visit` on each variable that `node` itself binds.
template <typename Node, typename Visitor>
void ForEachBinder(Node& node, const Visitor& visit) {
  ir::ForEachField(node, [&]<typename T>(const char*, T& field) {
    if constexpr (std::is_same_v<std::remove_const_t<T>, Var>) {
      visit(field);
    } else if constexpr (std::is_same_v<std::remove_const_t<T>, std::vector<IterVar>>) {
      for (auto& iter : field) ForEachBinder(iter, visit);
    }
  });
}

Var CopyOf(const Var& var) { return Var::From(*var.As<Variable>()); }

/// One pass, where substituting at each binding would take quadratic time.
class Renewer {
 public:
  Expr Renew(const Expr& expr) {
    return RewriteExprs(expr, [&](const Expr& node) -> Expr {
      if (node.As<Variable>() != nullptr) {
        const auto found = vars_.find(Var::From(node));
        return found != vars_.end() ? found->second : node;
      }
      if (const auto* load = node.As<Load>(); load != nullptr && buffers_.contains(load->buffer)) {
        return MakeLoad(buffers_.at(load->buffer), load->indices, load->mask);
      }
      if (const auto* let = node.As<Let>()) {
        const Var var = CopyOf(let->var);
        return MakeLet(var, let->value, Substitute(let->body, {{let->var, var}}));
      }
      return node;
    });
  }

  Stmt Renew(const Stmt& stmt) {
    return stmt.Visit([&](auto node) { return RenewNode(std::move(node)); });
  }

 private:
  template <typename Node>
  Stmt RenewNode(Node node) {
    ForEachBinder(node, [&](Var& var) {
      Expr& renewed = vars_[var];
      renewed = var = CopyOf(var);
    });
    if constexpr (kDeclaresBuffer<Node>) {
      BufferNode copy = *node.buffer.get();
      for (Expr& extent : copy.shape) extent = Renew(extent);
      buffers_[node.buffer] = std::move(copy);
    }
    ir::ForEachField(node, [&](const char*, auto& field) { RenewField(field); });
    return node;
  }

  template <typename T>
  void RenewField(T& field) {
    if constexpr (std::is_same_v<T, Expr> || std::is_same_v<T, Stmt>) {
      if (field.defined()) field = Renew(field);
    } else if constexpr (std::is_same_v<T, Buffer>) {
      if (buffers_.contains(field)) field = buffers_.at(field);
    } else if constexpr (ir::HasFields<T>) {
      ir::ForEachField(field, [&](const char*, auto& member) { RenewField(member); });
    }
  }

  template <typename T>
  void RenewField(std::vector<T>& fields) {
    for (T& field : fields) RenewField(field);
  }

  VarMap vars_;
  ir::IdentityMap<Buffer, Buffer> buffers_;
};

/// A variable that is bound anywhere is not free, since a well-formed program uses it only there.
template <typename Root>
std::vector<Var> UnboundVars(const Root& root, ir::IdentitySet<Var> bound) {
  std::vector<Var> used;
  ir::IdentitySet<Var> seen;
  VisitExprs(root, [&](const Expr& node) {
    if (const auto* let = node.As<Let>()) bound.insert(let->var);
    if (Var var = Var::From(node); var.defined() && seen.insert(var).second) used.push_back(var);
  });
  std::erase_if(used, [&](const Var& var) { return bound.contains(var); });
  return used;
}

}  // namespace

Stmt RenewBindings(const Stmt& stmt) { return Renewer().Renew(stmt); }

Expr RenewBindings(const Expr& expr) { return Renewer().Renew(expr); }

std::vector<Var> FreeVars(const Expr& expr) { return UnboundVars(expr, {}); }

std::vector<Var> FreeVars(const Stmt& stmt) {
  ir::IdentitySet<Var> bound;
  VisitStmts(stmt, [&](const Stmt& part) {
    part.Visit(
        [&](const auto& node) { ForEachBinder(node, [&](const Var& var) { bound.insert(var); }); });
  });
  return UnboundVars(stmt, std::move(bound));
}

}  // namespace tvm::tir
