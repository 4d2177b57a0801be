#include <algorithm>

#include "support/text.h"
#include "te/user_definition.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::te {
namespace {

using tir::Expr;

constexpr DataType kNarrow = DataType::Int(32);

class Widener {
 public:
  UserDefinition Widen(const UserDefinition& definition) {
    for (const tir::Param& param : definition.params) {
      const auto* buffer = std::get_if<tir::Buffer>(&param);
      if (buffer == nullptr) continue;
      for (const Expr& extent : (*buffer)->shape) dimensions_.insert(extent);
    }
    for (const UserStep& step : definition.steps) {
      for (const tir::Buffer& output : OutputsOf(step)) Widen(output);
    }
    UserDefinition result;
    for (const tir::Param& param : definition.params) {
      std::visit([&](const auto& object) { result.params.emplace_back(Widen(object)); }, param);
    }
    for (const UserStep& step : definition.steps)
      std::visit([&](const auto& kind) { result.steps.emplace_back(Widen(kind)); }, step);
    for (const tir::Assert& check : definition.checks)
      result.checks.push_back(*Rewrite(tir::Stmt(check)).As<tir::Assert>());
    return result;
  }

 private:
  Stage Widen(const Stage& stage) {
    Stage wide{Widen(stage.output), {}, {}, stage.reducer};
    for (const tir::Var& axis : stage.axes) wide.axes.push_back(WidenAxis(axis));
    for (const Axis& axis : stage.reduction_axes) {
      // The extent of a window such as (i, i + 3) only seems to depend on i.
      const Expr extent = arith::Simplify(AsIndex(Rewrite(axis.extent)));
      wide.reduction_axes.push_back({WidenAxis(axis.var), extent});
    }
    wide.value = Rewrite(stage.value);
    return wide;
  }

  Fold Widen(Fold fold) {
    for (Stage& stage : fold.stages) stage = Widen(stage);
    for (Expr& value : fold.initial) value = Rewrite(value);
    return fold;
  }

  Scan Widen(Scan scan) {
    for (Stage& stage : scan.cell) stage = Widen(stage);
    for (Scan::State& state : scan.states) {
      for (tir::Buffer* buffer : {&state.placeholder, &state.init, &state.update, &state.output})
        *buffer = Widen(*buffer);
    }
    return scan;
  }

  Extern Widen(Extern step) {
    for (tir::Buffer& output : step.outputs) output = Widen(output);
    step.body = Rewrite(step.body);
    return step;
  }

  tir::Var WidenAxis(const tir::Var& axis) {
    if (axis.dtype() != kNarrow) return axis;
    return vars_.try_emplace(axis, axis->name).first->second;
  }

  tir::Var Widen(const tir::Var& var) {
    const bool is_dimension = dimensions_.contains(var);
    if ((var.dtype() != kNarrow && !is_dimension) || values_.contains(var)) return var;
    tir::Var& wide = vars_[var];
    if (wide.defined()) return wide;
    const int64_t min = is_dimension ? 0 : *tir::AsInt(tir::Lowest(kNarrow));
    const int64_t max = std::min(tir::Var::kMaxSize, *tir::AsInt(tir::Highest(var.dtype())));
    return wide = tir::Var::Size(var->name, std::max(min, var->min), max);
  }

  tir::Buffer Widen(const tir::Buffer& buffer) {
    if (const auto found = buffers_.find(buffer); found != buffers_.end()) return found->second;
    std::vector<Expr> shape;
    for (const Expr& extent : buffer->shape) shape.push_back(AsIndex(Rewrite(extent)));
    std::string name = buffer->name;
    for (int n = 1; !names_.insert(name).second; ++n) name = Text(buffer->name, "_", n);
    return buffers_[buffer] = tir::Buffer(name, buffer->dtype, std::move(shape), buffer->scope);
  }

  tir::Stmt Rewrite(const tir::Stmt& stmt) {
    if (const auto* loop = stmt.As<tir::For>()) {
      return tir::For{{},
                      WidenAxis(loop->var),
                      AsIndex(Rewrite(loop->min)),
                      AsIndex(Rewrite(loop->extent)),
                      loop->kind,
                      Rewrite(loop->body)};
    }
    if (const auto* allocate = stmt.As<tir::Allocate>())
      return tir::Allocate{{}, Widen(allocate->buffer), Rewrite(allocate->body)};
    if (const auto* view = stmt.As<tir::View>())
      return tir::View{{}, Widen(view->buffer), Rewrite(view->address), Rewrite(view->body)};
    if (const auto* bind = stmt.As<tir::Bind>()) values_.insert(bind->var);
    const auto rewrite = [&](const auto& child) { return Rewrite(child); };
    tir::Stmt result = tir::MapChildren(stmt, rewrite, rewrite);
    const auto* store = result.As<tir::Store>();
    if (store == nullptr) return result;
    return tir::Store{
        {}, Widen(store->buffer), AsIndices(store->indices), store->value, store->mask};
  }

  /// Keeps the type of `expr`.
  Expr Rewrite(const Expr& expr) {
    tir::VisitExprs(expr, [&](const Expr& node) {
      if (const auto* let = node.As<tir::Let>()) values_.insert(let->var);
    });
    return tir::RewriteExprs(expr, [&](const Expr& node) { return RewriteNode(node); });
  }

  Expr RewriteNode(const Expr& node) {
    if (node.As<tir::Variable>() != nullptr) {
      const tir::Var wide = Widen(tir::Var::From(node));
      return node.dtype() != wide.dtype() ? Remember(tir::CastTo(kNarrow, wide), wide) : Expr(wide);
    }
    if (const auto* load = node.As<tir::Load>())
      return tir::MakeLoad(Widen(load->buffer), AsIndices(load->indices), load->mask);
    if (const auto* cast = node.As<tir::Cast>();
        cast != nullptr && cast->dtype == tir::kIndexType) {
      return AsIndex(cast->value);
    }
    if (const auto* binary = node.As<tir::Binary>();
        binary != nullptr && HaveTwins(binary->a, binary->b)) {
      const Expr wide = tir::MakeBinary(binary->op, AsIndex(binary->a), AsIndex(binary->b));
      return tir::IsComparison(binary->op) ? wide : Remember(node, wide);
    }
    if (const auto* select = node.As<tir::Select>()) {
      return RememberChoice(node, select->condition, select->true_value, select->false_value);
    }
    const auto* call = node.As<tir::Call>();
    if (call == nullptr || call->op != tir::Intrinsic::kIfThenElse) return node;
    return RememberChoice(node, call->args[0], call->args[1], call->args[2]);
  }

  Expr RememberChoice(const Expr& node, const Expr& condition, const Expr& a, const Expr& b) {
    if (!HaveTwins(a, b)) return node;
    return Remember(node, tir::IfThenElse(condition, AsIndex(a), AsIndex(b)));
  }

  Expr Remember(const Expr& narrow, const Expr& wide) {
    twins_[narrow] = wide;
    return narrow;
  }

  bool HaveTwins(const Expr& a, const Expr& b) const {
    const auto has_twin = [&](const Expr& x) { return tir::AsInt(x) || twins_.contains(x); };
    return a.dtype() == kNarrow && has_twin(a) && has_twin(b);
  }

  Expr AsIndex(const Expr& expr) const {
    const auto found = twins_.find(expr);
    return found != twins_.end() ? found->second : tir::CastTo(tir::kIndexType, expr);
  }

  std::vector<Expr> AsIndices(std::vector<Expr> indices) const {
    for (Expr& index : indices) index = AsIndex(index);
    return indices;
  }

  ir::IdentitySet<Expr> dimensions_;
  ir::IdentitySet<tir::Var> values_;  ///< Bound to data, and so left as they are.
  ir::IdentityMap<tir::Var, tir::Var> vars_;
  ir::IdentityMap<tir::Buffer, tir::Buffer> buffers_;
  /// For int32 arithmetic on variables and constants, the same arithmetic in 64 bits.
  ir::IdentityMap<Expr, Expr> twins_;
  std::unordered_set<std::string> names_;
};

}  // namespace

UserDefinition WidenIndices(const UserDefinition& definition) {
  return Widener().Widen(definition);
}

}  // namespace tvm::te
