#include <optional>

#include "tir/admit.h"
#include "tir/builder.h"
#include "tir/fields.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::tir {
namespace {

struct ChildVisitor {
  const StmtVisitor* visit_stmt;
  const ExprVisitor& visit_expr;

  template <typename T>
  void Visit(const T& value) const {
    if constexpr (std::is_same_v<T, Expr>) {
      if (value.defined()) visit_expr(value);
    } else if constexpr (std::is_same_v<T, Stmt>) {
      if (value.defined()) (*visit_stmt)(value);
    } else if constexpr (ir::HasFields<T>) {
      if constexpr (kDeclaresBuffer<T>) Visit(value.buffer->shape);
      ir::ForEachField(value, [&](const char*, const auto& field) { Visit(field); });
    }
  }

  template <typename T>
  void Visit(const std::vector<T>& values) const {
    for (const T& value : values) Visit(value);
  }
};

/// Each `Map` gives nothing where nothing changed, so that an unchanged node is never copied.
struct ChildMapper {
  const StmtRewriter* rewrite_stmt;
  const ExprRewriter& rewrite_expr;

  template <typename H>
  static std::optional<H> Apply(const std::function<H(const H&)>& rewrite, const H& handle) {
    if (!handle.defined()) return std::nullopt;
    H result = rewrite(handle);
    if (result.same_as(handle)) return std::nullopt;
    return result;
  }

  template <typename T>
  std::optional<T> Map(const T& value) const {
    if constexpr (std::is_same_v<T, Expr>) {
      return Apply(rewrite_expr, value);
    } else if constexpr (std::is_same_v<T, Stmt>) {
      return Apply(*rewrite_stmt, value);
    } else if constexpr (ir::HasFields<T>) {
      std::optional<T> copy;
      std::apply([&](auto... field) { (MapField(value, field.member, copy), ...); }, T::Fields());
      return copy;
    } else {
      return std::nullopt;
    }
  }

  template <typename T>
  std::optional<std::vector<T>> Map(const std::vector<T>& values) const {
    std::optional<std::vector<T>> copy;
    for (size_t i = 0; i < values.size(); ++i) {
      if (std::optional<T> mapped = Map(values[i])) {
        if (!copy) copy = values;
        (*copy)[i] = std::move(*mapped);
      }
    }
    return copy;
  }

  template <typename Node, typename Member>
  void MapField(const Node& node, Member member, std::optional<Node>& copy) const {
    if (auto mapped = Map(node.*member)) {
      if (!copy) copy = node;
      (*copy).*member = std::move(*mapped);
    }
  }
};

/// Gives a binding a variable of its value's type, which changes when a scalar becomes a vector.
template <typename Binding>
void RetypeVariable(Binding& node) {
  if (node.var.dtype() == node.value.dtype()) return;
  const Var var(node.var->name, node.value.dtype());
  node.body = Substitute(node.body, {{node.var, var}});
  node.var = var;
}

// A node with new operands goes through its constructor again, to be checked, typed and folded.

template <typename Node>
Node Rebuild(Node node) {
  return node;
}

Expr Rebuild(Cast node) { return CastTo(node.dtype.element_of(), std::move(node.value)); }
Expr Rebuild(Binary node) { return MakeBinary(node.op, std::move(node.a), std::move(node.b)); }
Expr Rebuild(Select node) { return MakeSelect(node.condition, node.true_value, node.false_value); }
Expr Rebuild(Load node) { return MakeLoad(node.buffer, std::move(node.indices), node.mask); }
Expr Rebuild(Ramp node) { return MakeRamp(node.base, node.stride, node.dtype.lanes()); }
Expr Rebuild(Broadcast node) { return MakeBroadcast(node.value, node.dtype.lanes()); }

Expr Rebuild(Call node) {
  if (IsExternal(node.op)) return node;
  if (node.op == Intrinsic::kReinterpret && node.args.size() == 1) {
    return Reinterpret(node.dtype.element_of(), node.args[0]);
  }
  return MakeCall(node.op, std::move(node.args));
}

Expr Rebuild(Let node) {
  RetypeVariable(node);
  return MakeLet(node.var, node.value, node.body);
}

Stmt Rebuild(Bind node) {
  RetypeVariable(node);
  return node;
}

Stmt Rebuild(Sequence node) { return MakeSequence(std::move(node.stmts)); }

template <typename Declaration>
Stmt MapDeclaration(const Stmt& stmt, const Declaration& node, const ChildMapper& mapper) {
  std::optional<std::vector<Expr>> shape = mapper.Map(node.buffer->shape);
  std::optional<Declaration> copy = mapper.Map(node);
  if (shape) {
    if (!copy) copy = node;
    copy->buffer =
        Buffer(node.buffer->name, node.buffer->dtype, std::move(*shape), node.buffer->scope);
    copy->body = ReplaceBuffer(copy->body, node.buffer, copy->buffer);
  }
  return copy ? Stmt(std::move(*copy)) : stmt;
}

}  // namespace

void ForEachChild(const Expr& expr, const ExprVisitor& visit) {
  expr.Visit([&](const auto& node) { ChildVisitor{nullptr, visit}.Visit(node); });
}

void ForEachChild(const Stmt& stmt, const StmtVisitor& visit_stmt, const ExprVisitor& visit_expr) {
  stmt.Visit([&](const auto& node) { ChildVisitor{&visit_stmt, visit_expr}.Visit(node); });
}

Expr Reconstruct(const Expr& expr) {
  return IsLeaf(expr) ? expr : expr.Visit([](const auto& node) -> Expr { return Rebuild(node); });
}

Expr MapChildren(const Expr& expr, const ExprRewriter& rewrite) {
  if (IsLeaf(expr)) return expr;
  return expr.Visit([&](const auto& node) -> Expr {
    auto copy = ChildMapper{nullptr, rewrite}.Map(node);
    return copy ? Expr(Rebuild(std::move(*copy))) : expr;
  });
}

Stmt MapChildren(const Stmt& stmt, const StmtRewriter& rewrite_stmt,
                 const ExprRewriter& rewrite_expr) {
  const ChildMapper mapper{&rewrite_stmt, rewrite_expr};
  return stmt.Visit([&]<typename Node>(const Node& node) -> Stmt {
    if constexpr (kDeclaresBuffer<Node>) {
      return MapDeclaration(stmt, node, mapper);
    } else {
      auto copy = mapper.Map(node);
      return copy ? Stmt(Rebuild(std::move(*copy))) : stmt;
    }
  });
}

}  // namespace tvm::tir
