#include "kernels/cpu/score_bias.h"

#include <algorithm>

#include "kernels/cpu/loops.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

constexpr DataType kCount = DataType::Int(32);

Expr IsMasked(const Expr& score) { return score <= tir::Const(score.dtype(), kHighestMask); }

/// Exporters give a padding mask its axis of queries with a test that every position passes.
Expr WithoutKnownTests(const Expr& bias, const SoftmaxProduct& attention) {
  arith::Analyzer analyzer;
  BindAxes(analyzer, attention.batch);
  BindAxes(analyzer, {attention.query, attention.key});
  return tir::RewriteExprs(bias, [&](const Expr& expr) {
    return expr.dtype().is_bool() && LoadsOf(expr).empty() ? analyzer.Simplify(expr) : expr;
  });
}

/// Whether the parts of `expr` may be evaluated only where they stand.
bool Guards(const Expr& expr) {
  const auto* call = expr.As<tir::Call>();
  return expr.As<tir::Let>() != nullptr ||
         (call != nullptr && call->op == tir::Intrinsic::kIfThenElse);
}

/// Whether `expr` reads tensors, and only ones that vary along both axes.
bool ReadsOnlyMatrices(const Expr& expr, const tir::Var& query, const tir::Var& key) {
  std::vector<const tir::Load*> loads = LoadsOf(expr);
  return !loads.empty() && std::all_of(loads.begin(), loads.end(), [&](const tir::Load* load) {
    return tir::Uses(*load, query) && tir::Uses(*load, key);
  });
}

}  // namespace

ScoreBias::ScoreBias(const Expr& bias, const SoftmaxProduct& attention, int block_size,
                     const Computation& computation, Draft& draft)
    : attention_(attention),
      block_size_(block_size),
      block_{tir::Var("block"), tir::CeilDiv(attention.query.extent, block_size)},
      lane_{tir::Var("lane"), block_size},
      value_(InLanes(WithoutKnownTests(bias, attention), computation, draft)) {}

Expr ScoreBias::QueryAt(const te::Axis& query, const Expr& position, int block_size) {
  return tir::IsInt(query.extent % block_size, 0) ? position : tir::Min(position, query.extent - 1);
}

Expr ScoreBias::InLanes(const Expr& expr, const Computation& computation, Draft& draft) {
  const te::Axis &query = attention_.query, &key = attention_.key;
  if (!tir::Uses(expr, query.var)) return expr;
  Expr in_lane = tir::Substitute(
      expr, {{query.var, QueryAt(query, block_.var * block_size_ + lane_.var, block_size_)}});
  if (!tir::Uses(expr, key.var))
    return query_parts_.emplace_back(tir::Var("part", expr.dtype()), in_lane).first;
  // Constants stay apart, since their sum may be far larger than they are.
  bool packs_whole =
      ReadsOnlyMatrices(expr, query.var, key.var) && !computation.ReadsOnlyConstants(expr);
  if (expr.As<tir::Load>() == nullptr && !Guards(expr) && !packs_whole) {
    return tir::MapChildren(expr,
                            [&](const Expr& child) { return InLanes(child, computation, draft); });
  }
  std::vector<te::Axis> axes = AxesUsedBy(expr, attention_.batch);
  axes.insert(axes.end(), {block_, key, lane_});
  return draft.Prepare(computation, "by_query", axes, in_lane)(VarsOf(axes));
}

tir::Buffer ScoreBias::Store(tir::Builder& code, tir::VarMap batch, const Expr& block,
                             const KeyChunk& chunk, const TileShape& tile,
                             const tir::Buffer& scores) const {
  batch[block_.var] = block;
  tir::VarMap parts;
  for (const std::pair<tir::Var, Expr>& part : query_parts_) {
    tir::Buffer lanes = code.Allocate("by_query", part.first.dtype(), {block_size_});
    code.Serial("lane", block_size_, [&](const Expr& lane) {
      code.Store(lanes, {lane}, tir::Substitute(part.second, AxesAt({lane_}, {lane}, batch)));
    });
    parts[part.first] = lanes({lane_.var});
  }
  const Expr bias = tir::Substitute(value_, parts);
  const int count = tir::Uses(bias, lane_.var) ? tile.columns() : 1;
  tir::Buffer ends = code.Allocate("ends", kCount, {count});
  InVectors(code, count, tile.lanes, [&](const Expr& lane) { code.Store(ends, {lane}, 0); });
  code.Serial("row", tir::CeilDiv(chunk.count(), tile.rows) * tile.rows, [&](const Expr& row) {
    batch[attention_.key.var] = chunk.PositionOf(row);
    InVectors(code, tile.columns(), tile.lanes, [&](const Expr& lane) {
      code.Store(scores, {row, lane}, tir::Substitute(bias, AxesAt({lane_}, {lane}, batch)));
    });
    InVectors(code, count, tile.lanes, [&](const Expr& lane) {
      code.Store(ends, {lane},
                 tir::MakeSelect(IsMasked(scores({row, lane})), ends({lane}),
                                 tir::CastTo(kCount, row + 1)));
    });
  });
  return ends;
}

Expr ScoreBias::KeysNeeded(tir::Builder& code, const tir::Buffer& ends,
                           const std::function<Expr(const Expr&)>& largest, int lanes) {
  const auto count = static_cast<int>(tir::AsInt(ends->shape[0]).value());
  InVectors(code, count, lanes, [&](const Expr& lane) {
    Expr has_met_none = tir::Equal(ends({lane}), 0) && IsMasked(largest(lane));
    code.Store(ends, {lane}, tir::MakeSelect(has_met_none, tir::Highest(kCount), ends({lane})));
  });
  Expr end = ends({0});
  for (int lane = 1; lane < count; ++lane) end = tir::Max(end, ends({lane}));
  return tir::CastTo(tir::kIndexType, end);
}

}  // namespace tvm::kernels::cpu
