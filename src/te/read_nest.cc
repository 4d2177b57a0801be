#include <algorithm>

#include "arith/summarize.h"
#include "te/read_definition.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::te {
namespace {

using tir::BinaryOp;
using tir::Expr;

/// Undoes the guard that makes a reduction run at least once, which would hide its pattern.
std::optional<Stage> WithEmptyReduction(const Stage& guarded) {
  const tir::Call* choice = tir::AsCallOf(guarded.value, tir::Intrinsic::kIfThenElse);
  if (choice == nullptr) return std::nullopt;
  Stage stage = guarded;
  stage.value = choice->args[1];
  Expr has_terms = tir::BoolConst(true);
  for (Axis& axis : stage.reduction_axes) {
    const Expr extent = axis.extent;
    const auto* larger = extent.As<tir::Binary>();
    if (larger == nullptr || larger->op != BinaryOp::kMax || !tir::IsInt(larger->b, 1)) continue;
    has_terms = has_terms && 0 < larger->a;
    axis.extent = larger->a;
  }
  const Expr identity = IdentityOf(*stage.reducer, stage.output->dtype);
  const Expr guarded_again = tir::IfThenElse(has_terms, stage.value, identity);
  return tir::StructuralEqual(guarded_again, guarded.value) ? std::optional(stage) : std::nullopt;
}

bool IsReducer(BinaryOp op) {
  return op == BinaryOp::kAdd || op == BinaryOp::kMul || op == BinaryOp::kMin ||
         op == BinaryOp::kMax || op == BinaryOp::kAnd || op == BinaryOp::kOr;
}

class NestReader {
 public:
  std::optional<std::vector<Stage>> Read(tir::Stmt stmt) {
    while (const auto* loop = stmt.As<tir::For>()) {
      if (loop->kind != tir::ForKind::kSerial || !tir::IsInt(loop->min, 0)) return std::nullopt;
      loop_extents_[loop->var] = loop->extent;
      stmt = tir::Stmt(loop->body);
    }
    const auto* block = stmt.As<tir::Block>();
    const auto* store = block != nullptr ? block->body.As<tir::Store>() : nullptr;
    if (store == nullptr || !tir::IsInt(block->predicate, 1) || !ReadAxes(*block, *store))
      return std::nullopt;
    const std::optional<Expr> value = ValueOf(block->body);
    const std::optional<Expr> start = block->init.defined() ? ValueOf(block->init) : element_;
    if (!value || !start) return std::nullopt;
    if (!stage_.reduction_axes.empty()) return ReadReduction(*value, *start);
    if (block->init.defined()) return std::nullopt;
    return {{{stage_.output, stage_.axes, *value}}};
  }

 private:
  /// Each axis must be a whole loop, and each spatial one a whole dimension. Any may be left out
  /// where its extent is 1.
  bool ReadAxes(const tir::Block& block, const tir::Store& store) {
    ir::IdentityMap<tir::Var, Expr> spatial;
    size_t loops_left = loop_extents_.size();
    for (const tir::IterVar& iter : block.iters) {
      if (!IsFixed(iter.extent)) return false;
      const auto loop = loop_extents_.find(tir::Var::From(iter.value));
      if (loop != loop_extents_.end()) {
        if (!arith::CanProveEqual(loop->second, iter.extent)) return false;
        if (!values_.emplace(loop->first, iter.var).second) return false;
        --loops_left;
      } else if (!tir::IsInt(iter.value, 0) || !tir::IsInt(iter.extent, 1)) {
        return false;
      }
      if (iter.kind == tir::IterKind::kReduce) {
        stage_.reduction_axes.push_back({iter.var, iter.extent});
      } else {
        spatial[iter.var] = iter.extent;
      }
    }
    return loops_left == 0 && ReadElement(store, spatial);
  }

  bool ReadElement(const tir::Store& store, ir::IdentityMap<tir::Var, Expr> spatial) {
    stage_.output = store.buffer;
    if (store.indices.size() != store.buffer->shape.size()) return false;
    for (size_t i = 0; i < store.indices.size(); ++i) {
      const Expr index = tir::Substitute(store.indices[i], values_);
      const auto axis = spatial.extract(tir::Var::From(index));
      if (!axis && !tir::IsInt(index, 0)) return false;
      if (!arith::CanProveEqual(axis ? axis.mapped() : 1, store.buffer->shape[i])) return false;
      stage_.axes.push_back(axis ? axis.key() : tir::Var("unit"));
      indices_.push_back(index);
    }
    for (const auto& [var, extent] : spatial) {
      if (!tir::IsInt(extent, 1)) return false;
      unused_[var] = 0;
    }
    element_ = stage_.output(indices_);
    return true;
  }

  bool IsFixed(const Expr& extent) const {
    const std::vector<tir::Var> vars = tir::FreeVars(extent);
    const auto is_loop = [&](const tir::Var& var) { return loop_extents_.contains(var); };
    return !arith::ReadsMemory(extent) && std::none_of(vars.begin(), vars.end(), is_loop);
  }

  /// What `stmt` stores in the block's element, if that is a value that a stage can have.
  std::optional<Expr> ValueOf(const tir::Stmt& stmt) const {
    const auto* store = stmt.As<tir::Store>();
    if (store == nullptr || store->mask.defined() || !store->buffer.same_as(stage_.output) ||
        !tir::StructuralEqual(tir::Substitute(store->indices, values_), indices_))
      return std::nullopt;
    bool fits = true;
    const Expr over_axes = tir::Substitute(tir::Substitute(store->value, values_), unused_);
    Expr value = tir::RewriteExprs(over_axes, [&](const Expr& expr) {
      fits = fits && Fits(expr);
      const auto* load = expr.As<tir::Load>();
      if (load == nullptr || !fits) return expr;
      std::vector<Expr> indices = load->indices;
      for (Expr& index : indices) index = tir::CastTo(tir::kIndexType, index);
      return load->buffer(std::move(indices));
    });
    return fits ? std::optional(value) : std::nullopt;
  }

  bool Fits(const Expr& expr) const {
    if (!expr.dtype().is_scalar() || expr.dtype().is_handle()) return false;
    if (const auto* call = expr.As<tir::Call>()) return !tir::IsExternal(call->op);
    const auto* load = expr.As<tir::Load>();
    return load == nullptr ||
           (!load->mask.defined() && load->indices.size() == load->buffer->shape.size() &&
            (!load->buffer.same_as(stage_.output) || tir::StructuralEqual(expr, element_)));
  }

  std::optional<std::vector<Stage>> ReadReduction(const Expr& value, Expr start) const {
    for (const Axis& axis : stage_.reduction_axes) start = tir::Substitute(start, {{axis.var, 0}});
    // Adding an integer 0 has folded away.
    if (tir::StructuralEqual(value, element_)) return {{{stage_.output, stage_.axes, start}}};
    const auto* step = value.As<tir::Binary>();
    if (step == nullptr || !IsReducer(step->op)) return std::nullopt;
    const bool is_first = tir::StructuralEqual(step->a, element_);
    if (!is_first && !tir::StructuralEqual(step->b, element_)) return std::nullopt;

    Stage total = stage_;
    total.reducer = step->op;
    total.value = is_first ? step->b : step->a;
    for (const tir::Buffer& buffer : BuffersReadBy(total)) {
      if (buffer.same_as(stage_.output)) return std::nullopt;
    }
    total = WithEmptyReduction(total).value_or(total);
    for (Axis& axis : total.reduction_axes) {
      if (!arith::CanProve(axis.extent >= 0)) axis.extent = tir::Max(axis.extent, 0);
    }
    if (tir::StructuralEqual(start, IdentityOf(step->op, value.dtype()))) return {{total}};

    total.output = {stage_.output->name + "_total", value.dtype(), stage_.output->shape};
    const Expr sum = total.output({stage_.axes.begin(), stage_.axes.end()});
    return {{total, {stage_.output, stage_.axes, tir::MakeBinary(step->op, start, sum)}}};
  }

  ir::IdentityMap<tir::Var, Expr> loop_extents_;
  tir::VarMap values_;  ///< Each loop's axis.
  tir::VarMap unused_;  ///< Zero for each spatial axis that is no dimension.
  Stage stage_;         ///< Without its value.
  std::vector<Expr> indices_;
  Expr element_;
};

}  // namespace

std::optional<std::vector<Stage>> ReadNest(const tir::Stmt& nest) {
  return NestReader().Read(nest);
}

}  // namespace tvm::te
