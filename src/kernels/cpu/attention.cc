#include "kernels/cpu/attention.h"

#include <algorithm>

#include "kernels/contraction.h"
#include "kernels/cpu/loops.h"
#include "kernels/cpu/row_block.h"
#include "kernels/cpu/tile.h"
#include "kernels/estimate.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

/// A stage that multiplies a vector of the row's own by a matrix that the queries share.
struct RowProduct {
  te::Axis axis;
  te::Axis reduction;
  Expr own;
  Expr shared;
};

std::optional<RowProduct> AsRowProduct(const te::Stage& stage, const te::Axis& query,
                                       const Computation& computation) {
  std::optional<Factors> factors = AsSumOfProducts(stage);
  if (!factors || stage.axes.size() != 1 || stage.reduction_axes.size() != 1) return std::nullopt;
  RowProduct product{SpatialAxes(stage)[0], stage.reduction_axes[0], factors->a, factors->b};
  std::vector<const tir::Load*> loads = LoadsOf(product.shared);
  bool reads_inputs = std::all_of(loads.begin(), loads.end(), [&](const tir::Load* load) {
    return computation.InputIndex(load->buffer) >= 0;
  });
  if (!reads_inputs || tir::Uses(product.shared, query.var) ||
      tir::Uses(product.own, product.axis.var))
    return std::nullopt;
  return product;
}

/// Whether the last stage reads the one before it only at its own index.
bool IsEpilogue(const te::Stage& last, const te::Stage& before) {
  if (last.axes.size() != 1 ||
      !arith::CanProveEqual(last.output->shape[0], before.output->shape[0]))
    return false;
  std::vector<const tir::Load*> loads = LoadsOf(last.value);
  return std::all_of(loads.begin(), loads.end(), [&](const tir::Load* load) {
    return !load->buffer.same_as(before.output) || load->indices[0].same_as(last.axes[0]);
  });
}

class AttentionWriter {
 public:
  AttentionWriter(const Computation& computation, RowProgram program, RowProduct scores,
                  RowProduct values, const target::CpuFacts& cpu)
      : computation_(computation),
        program_(std::move(program)),
        scores_(std::move(scores)),
        values_(std::move(values)),
        cpu_(cpu),
        query_(program_.rows.back()),
        batch_(program_.rows.begin(), program_.rows.end() - 1),
        score_tile_(ChooseTileShape(Estimate(scores_.axis.extent), Estimate(query_.extent),
                                    scores_.own.dtype(), cpu)),
        width_(score_tile_.columns()),
        block_{tir::Var("block"), tir::CeilDiv(query_.extent, width_)},
        lane_{tir::Var("lane"), width_} {}

  Draft Write() {
    Draft draft{"attention"};
    for (size_t i = 1; i + 2 < program_.stages.size(); ++i)
      PackQueryInputs(program_.stages[i], draft);
    std::vector<te::Axis> tasks = batch_;
    tasks.push_back(block_);
    TaskNest(code_, ExtentsOf(tasks), EstimateRowInstructions(program_) * score_tile_.vectors, cpu_,
             [&](const std::vector<Expr>& point) {
               WriteTask(AxesAt(tasks, point), point.back() * width_);
             });
    draft.body = code_.Finish();
    return draft;
  }

 private:
  /// Lanes past the last query repeat it, so that they read nothing out of bounds.
  Expr ClampedQuery(const Expr& query) const {
    return tir::IsInt(query_.extent % width_, 0) ? query : tir::Min(query, query_.extent - 1);
  }

  /// Has each input that differs between queries, such as a mask, packed with the queries in lanes.
  void PackQueryInputs(te::Stage& stage, Draft& draft) {
    stage.value = tir::RewriteExprs(stage.value, [&](const Expr& expr) {
      const auto* load = expr.As<tir::Load>();
      if (load == nullptr || computation_.InputIndex(load->buffer) < 0 ||
          !tir::Uses(expr, query_.var))
        return expr;
      std::vector<te::Axis> axes = AxesUsedBy(expr, batch_);
      axes.push_back(block_);
      for (const te::Axis& axis : AxesUsedBy(expr, AllAxes(stage))) axes.push_back(axis);
      axes.push_back(lane_);
      Expr element =
          tir::Substitute(expr, {{query_.var, ClampedQuery(block_.var * width_ + lane_.var)}});
      return draft.Prepare(computation_, "by_query", axes, element)(VarsOf(axes));
    });
  }

  void WriteTask(const tir::VarMap& task, const Expr& first_query) {
    auto row = [&](const Expr&, const Expr& lane) {
      return AxesAt({query_, lane_}, {first_query + lane, lane}, task);
    };
    RowBlockWriter rows(code_, program_, {1, width_, row}, cpu_);
    MultiplyScores(task, first_query, rows.AllocateLocal(program_.stages.front()));
    for (size_t i = 1; i + 2 < program_.stages.size(); ++i) rows.Write(program_.stages[i]);
    MultiplyValues(task, first_query, rows);
  }

  /// The keys are the tile's rows, and the queries its columns.
  void MultiplyScores(const tir::VarMap& task, const Expr& first_query, const tir::Buffer& scores) {
    const te::Axis& depth = scores_.reduction;
    tir::Buffer queries = code_.Allocate("queries", scores_.own.dtype(), {depth.extent, width_});
    code_.Serial("query", width_, [&](const Expr& lane) {
      Expr query = code_.Bind("query", ClampedQuery(first_query + lane));
      ForEachBlock(code_, depth.extent, score_tile_.lanes, [&](const Expr& start, int count) {
        code_.Unrolled("k", count, [&](const Expr& k) {
          code_.Store(
              queries, {start + k, lane},
              tir::Substitute(scores_.own, AxesAt({query_, depth}, {query, start + k}, task)));
        });
      });
    });

    TileProduct product{{depth},
                        scores_.axis.var,
                        tir::Substitute(scores_.shared, task),
                        lane_.var,
                        queries({depth.var, lane_.var})};
    RowTiling keys(scores_.axis.extent, score_tile_.rows);
    code_.Serial("tile", keys.count(), [&](const Expr& tile) {
      MultiplyTile(code_, product, keys, tile, width_, score_tile_.lanes,
                   [&](int row, const Expr& lane, const Expr& sum) {
                     code_.Store(scores, {keys.Start(tile) + row, 0, lane}, sum);
                   });
    });
  }

  /// The queries are the tile's rows, so that the output is stored along its last axis.
  void MultiplyValues(const tir::VarMap& task, const Expr& first_query,
                      const RowBlockWriter& rows) {
    const te::Stage& weighted = program_.stages[program_.stages.size() - 2];
    const te::Stage& last = program_.stages.back();
    TileShape shape =
        ChooseTileShape(width_, Estimate(values_.axis.extent), weighted.output->dtype, cpu_);
    RowTiling queries(width_, shape.rows);
    tir::Buffer sums =
        code_.Allocate("tile", weighted.output->dtype, {shape.rows, shape.columns()});
    TileProduct product{{values_.reduction},
                        lane_.var,
                        rows.ForRow(values_.own, 0, lane_.var),
                        tir::Var("column"),
                        {}};

    ForEachBlock(code_, values_.axis.extent, shape.columns(), [&](const Expr& start, int count) {
      product.right =
          tir::Substitute(values_.shared, AxesAt({values_.axis}, {start + product.column}, task));
      code_.Serial("tile", queries.count(), [&](const Expr& tile) {
        MultiplyTile(code_, product, queries, tile, count, shape.lanes,
                     [&](int row, const Expr& column, const Expr& sum) {
                       code_.Store(sums, {row, column}, sum);
                     });
        Expr height =
            tir::Min(queries.Height(tile), query_.extent - first_query - queries.Start(tile));
        code_.Serial("row", height, [&](const Expr& row) {
          Expr lane = code_.Bind("lane", queries.Start(tile) + row);
          InVectors(code_, count, shape.lanes, [&](const Expr& column) {
            auto at = [&](const Expr& expr) {
              return rows.ForRow(tir::Substitute(expr, {{last.axes[0], start + column}}), 0, lane);
            };
            Expr value = tir::RewriteExprs(last.value, [&](const Expr& expr) {
              const auto* load = expr.As<tir::Load>();
              return load != nullptr && load->buffer.same_as(weighted.output) ? sums({row, column})
                                                                              : expr;
            });
            code_.Store(program_.output, {at(program_.output_indices[0])}, at(value));
          });
        });
      });
    });
  }

  const Computation& computation_;
  RowProgram program_;
  RowProduct scores_;
  RowProduct values_;
  const target::CpuFacts& cpu_;
  te::Axis query_;
  std::vector<te::Axis> batch_;
  TileShape score_tile_;
  int width_;  ///< The queries in one task.
  te::Axis block_;
  te::Axis lane_;
  tir::Builder code_;
};

}  // namespace

std::optional<Draft> Attention(const Computation& computation, const RowProgram& program,
                               const target::CpuFacts& cpu) {
  const std::vector<te::Stage>& stages = program.stages;
  if (stages.size() < 3 || program.rows.empty()) return std::nullopt;
  const te::Stage& weighted = stages[stages.size() - 2];
  std::optional<RowProduct> scores = AsRowProduct(stages.front(), program.rows.back(), computation);
  std::optional<RowProduct> values = AsRowProduct(weighted, program.rows.back(), computation);
  if (!scores || !values || tir::Uses(values->own, program.rows.back().var) ||
      !IsEpilogue(stages.back(), weighted))
    return std::nullopt;
  return AttentionWriter(computation, program, *scores, *values, cpu).Write();
}

}  // namespace tvm::kernels::cpu
