#include "tir/verifier.h"

#include "support/error.h"
#include "tir/fields.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::tir {
namespace {

class ScopeVerifier {
 public:
  void Verify(const PrimFunc& func) {
    if (!func.defined() || !func->body.defined()) throw InternalError("a function has no body");
    for (const Param& param : func->params) {
      std::visit([&](const auto& object) { Enter(object); }, param);
    }
    std::vector<Expr> extents;
    for (const Param& param : func->params) {
      if (const auto* buffer = std::get_if<Buffer>(&param)) {
        extents.insert(extents.end(), (*buffer)->shape.begin(), (*buffer)->shape.end());
      }
    }
    for (const Expr& extent : extents) {
      if (extent.dtype() != kIndexType) throw InternalError("the extent ", extent, " is no index");
      const Var var = Var::From(extent);
      if (var.defined() && !visible_.contains(var.get())) Enter(var);
    }
    for (const Expr& extent : extents) CheckRoot(extent);
    Check(func->body);
  }

 private:
  template <typename Object>
  void Enter(const Object& object) {
    if (!ever_bound_.insert(object.get()).second) {
      throw InternalError(object->name, " is bound more than once");
    }
    visible_.insert(object.get());
  }

  template <typename Object>
  void CheckWithin(const Object& object, const Stmt& body) {
    Enter(object);
    Check(body);
    visible_.erase(object.get());
  }

  template <typename Object>
  void RequireVisible(const Object& object) const {
    if (!visible_.contains(object.get())) throw InternalError(object->name, " is not in scope");
  }

  void CheckRoot(const Expr& expr) {
    std::unordered_set<const ExprNode*> checked;
    Check(expr, checked);
  }

  /// What was checked under a `Let` says nothing outside it, so its body gets a set of its own.
  void Check(const Expr& expr, std::unordered_set<const ExprNode*>& checked) {
    if (MayRecur(expr) && !checked.insert(expr.get()).second) return;
    VerifyTypes(expr);
    if (const auto* let = expr.As<Let>()) {
      Check(let->value, checked);
      if (!visible_.insert(let->var.get()).second) {
        throw InternalError(let->var->name, " is bound inside its own scope");
      }
      auto checked_within = checked;
      Check(let->body, checked_within);
      visible_.erase(let->var.get());
      return;
    }
    if (expr.As<Variable>() != nullptr) RequireVisible(Var::From(expr));
    if (const auto* load = expr.As<Load>()) RequireVisible(load->buffer);
    ForEachChild(expr, [&](const Expr& child) { Check(child, checked); });
  }

  void Check(const Stmt& stmt) {
    VerifyTypes(stmt);
    ForEachChild(
        stmt, [](const Stmt&) {}, [&](const Expr& child) { CheckRoot(child); });
    stmt.Visit([&]<typename Node>(const Node& node) {
      if constexpr (std::is_same_v<Node, Store>) {
        RequireVisible(node.buffer);
      } else if constexpr (std::is_same_v<Node, Block>) {
        CheckBlock(node);
      } else if constexpr (kDeclaresBuffer<Node>) {
        CheckWithin(node.buffer, node.body);
      } else if constexpr (requires { node.var; }) {
        CheckWithin(node.var, node.body);
      } else {
        ForEachChild(
            stmt, [&](const Stmt& child) { Check(child); }, [](const Expr&) {});
      }
    });
  }

  void CheckBlock(const Block& block) {
    for (const IterVar& iter : block.iters) Enter(iter.var);
    if (block.init.defined()) Check(block.init);
    Check(block.body);
    for (const IterVar& iter : block.iters) visible_.erase(iter.var.get());
  }

  std::unordered_set<const void*> visible_;
  std::unordered_set<const void*> ever_bound_;
};

bool IsHalf(const Expr& expr) { return expr.dtype().is_floating() && expr.dtype().bits() == 16; }

bool IsFlat(const Call& call) {
  const Expr& first = call.args[0];
  switch (call.op) {
    case Intrinsic::kIfThenElse:
    case Intrinsic::kCheckedIndex:
      return first.dtype().is_scalar();
    case Intrinsic::kLoadOr:
      return false;
    default:
      if (call.op >= Intrinsic::kExp && call.op <= Intrinsic::kAtanh)
        return call.dtype.bits() == 64;
      return call.op > Intrinsic::kMulAdd || !IsHalf(first);
  }
}

bool IsFlat(const Expr& expr) {
  if (const auto* load = expr.As<Load>()) return load->indices.size() == 1;
  if (const auto* binary = expr.As<Binary>()) return !IsHalf(binary->a);
  if (const auto* call = expr.As<Call>()) return IsFlat(*call);
  return true;
}

bool IsFlat(const Stmt& stmt) {
  if (const auto* store = stmt.As<Store>()) return store->indices.size() == 1;
  const auto* loop = stmt.As<For>();
  if (loop == nullptr) return stmt.As<Block>() == nullptr;
  bool nests_parallel = false;
  if (loop->kind == ForKind::kParallel) {
    VisitStmts(loop->body, [&](const Stmt& inner) {
      const auto* inner_loop = inner.As<For>();
      nests_parallel |= inner_loop != nullptr && inner_loop->kind == ForKind::kParallel;
    });
  }
  return IsInt(loop->min, 0) && !nests_parallel &&
         (loop->kind == ForKind::kSerial || loop->kind == ForKind::kParallel);
}

}  // namespace

void Verify(const PrimFunc& func) { ScopeVerifier().Verify(func); }

void VerifyFlat(const PrimFunc& func) {
  Verify(func);
  const auto require_flat = [](const auto& node) {
    if (!IsFlat(node)) throw InternalError("this is not in the flat form: ", node);
  };
  VisitStmts(func->body, require_flat);
  VisitExprs(func->body, require_flat);
}

}  // namespace tvm::tir
