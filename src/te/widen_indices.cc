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
    UserDefinition result;
    for (const Stage& stage : definition.stages) {
      Widen(stage.output);
      axes_.insert(stage.axes.begin(), stage.axes.end());
      for (const Axis& axis : stage.reduction_axes) axes_.insert(axis.var);
    }
    for (const tir::Param& param : definition.params) {
      std::visit([&](const auto& object) { result.params.emplace_back(Widen(object)); }, param);
    }
    for (const Stage& stage : definition.stages) {
      Stage wide{Widen(stage.output), {}, Rewrite(stage.value), stage.reducer};
      for (const tir::Var& axis : stage.axes) wide.axes.push_back(Widen(axis));
      for (const Axis& axis : stage.reduction_axes) {
        wide.reduction_axes.push_back({Widen(axis.var), AsIndex(Rewrite(axis.extent))});
      }
      result.stages.push_back(std::move(wide));
    }
    return result;
  }

 private:
  tir::Var Widen(const tir::Var& var) {
    const bool is_dimension = dimensions_.contains(var);
    if (var.dtype() != kNarrow && !is_dimension) return var;
    tir::Var& wide = vars_[var];
    if (wide.defined()) return wide;
    if (axes_.contains(var)) return wide = tir::Var(var->name);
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
    return buffers_[buffer] = tir::Buffer(name, buffer->dtype, std::move(shape));
  }

  /// Keeps the type of `expr`.
  Expr Rewrite(const Expr& expr) {
    return tir::RewriteExprs(expr, [&](const Expr& node) { return RewriteNode(node); });
  }

  Expr RewriteNode(const Expr& node) {
    if (node.As<tir::Variable>() != nullptr) {
      const tir::Var wide = Widen(tir::Var::From(node));
      return node.dtype() == kNarrow ? Remember(tir::CastTo(kNarrow, wide), wide) : Expr(wide);
    }
    if (const auto* load = node.As<tir::Load>()) {
      std::vector<Expr> indices;
      for (const Expr& index : load->indices) indices.push_back(AsIndex(index));
      return Widen(load->buffer)(std::move(indices));
    }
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

  ir::IdentitySet<Expr> dimensions_;
  ir::IdentitySet<tir::Var> axes_;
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
