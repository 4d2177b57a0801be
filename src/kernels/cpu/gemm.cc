#include "kernels/cpu/gemm.h"

#include <algorithm>

#include "kernels/cpu/loops.h"
#include "kernels/estimate.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

/// With more rows than columns, the weights stay in cache and a short sweep keeps its rows there.
constexpr int64_t kRowsPerShortSweep = 96;
/// Otherwise each sweep fetches the weights from memory, and this many rows hide that.
constexpr int64_t kRowsPerLongSweep = 264;

/// Replaces `axes` by one axis that counts their points in row-major order.
te::Axis Merge(Contraction& contraction, const std::vector<te::Axis>& axes,
               const std::string& name) {
  te::Axis merged{tir::Var(name), arith::Simplify(tir::Product(ExtentsOf(axes)))};
  tir::VarMap point = AxesAt(axes, tir::Unflatten(merged.var, ExtentsOf(axes)));
  arith::Analyzer analyzer;
  for (const auto& bound :
       {contraction.batch, contraction.rows, contraction.reduction, {contraction.column, merged}})
    BindAxes(analyzer, bound);
  for (Expr* expr : {&contraction.left, &contraction.right, &contraction.result}) {
    *expr = SimplifyIndices(tir::Substitute(*expr, point), analyzer);
  }
  for (Expr& index : contraction.output_indices)
    index = analyzer.Simplify(tir::Substitute(index, point));
  return merged;
}

bool IsLinear(const Expr& expr, const tir::Var& var) {
  std::vector<const tir::Load*> loads = LoadsOf(expr);
  return std::all_of(loads.begin(), loads.end(), [&](const tir::Load* load) {
    return arith::Analyzer().StrideOf(load->indices[0], var).has_value();
  });
}

bool HasGuards(const Expr& expr) { return Calls(expr, tir::Intrinsic::kIfThenElse); }

/// The contraction with one axis of rows, and with reduction axes that follow the left operand's
/// storage in as few runs as there are: for a 3x3 filter on channels-last data, three.
Contraction InLoopOrder(Contraction contraction) {
  contraction.rows = {Merge(contraction, contraction.rows, "row")};
  contraction.reduction = InMemoryOrder(contraction.reduction, contraction.left);
  if (contraction.reduction.empty()) contraction.reduction = {{tir::Var("k"), 1}};
  while (contraction.reduction.size() >= 2 && !HasGuards(contraction.left)) {
    Contraction merged = contraction;
    te::Axis run = Merge(merged, {merged.reduction.end() - 2, merged.reduction.end()}, "k");
    if (!IsLinear(merged.left, run.var)) break;
    merged.reduction.pop_back();
    merged.reduction.back() = run;
    contraction = merged;
  }
  return contraction;
}

class GemmWriter {
 public:
  GemmWriter(const Computation& computation, const Contraction& contraction,
             const GemmConfig& config, const target::CpuFacts& cpu)
      : computation_(computation),
        product_(InLoopOrder(contraction)),
        config_(config),
        cpu_(cpu),
        tiling_(product_.rows[0].extent, config.tile.rows),
        width_(config.tile.columns()),
        panels_(tir::CeilDiv(product_.column.extent, width_)),
        depth_(tir::Product(ExtentsOf(product_.reduction))) {}

  Draft Write() {
    Draft draft{tir::IsInt(product_.rows[0].extent, 1) ? "gemv" : "gemm"};
    if (HasGuards(product_.left)) {
      draft.slow_path = "its padding has no fixed width, so each element is tested";
    } else if (product_.left.As<tir::Cast>() != nullptr) {
      draft.slow_path = "an operand is converted in the innermost loop";
    }
    packed_ = Pack(draft);

    Expr sweeps = tir::CeilDiv(tiling_.count(), config_.tiles_per_sweep);
    std::vector<Expr> extents = ExtentsOf(product_.batch);
    extents.insert(extents.end(), {sweeps, panels_});
    int64_t tiles = std::min<int64_t>(Estimate(tiling_.count()), config_.tiles_per_sweep);
    int64_t instructions =
        tiles * Estimate(depth_) * (config_.tile.rows + 1) * config_.tile.vectors;
    TaskNest(code_, extents, instructions, cpu_, [&](const std::vector<Expr>& point) {
      const Expr& sweep = point[point.size() - 2];
      Expr first = code_.Bind("first_tile", sweep * tiling_.count() / sweeps);
      Expr end = code_.Bind("end_tile", (sweep + 1) * tiling_.count() / sweeps);
      Sweep({point.begin(), point.end() - 2}, point.back(), first, end - first);
    });
    draft.body = code_.Finish();
    return draft;
  }

 private:
  /// The right operand as [batch, panel, reduction, column], with zeros past its last column.
  Prepared Pack(Draft& draft) const {
    te::Axis panel{tir::Var("panel"), panels_};
    te::Axis offset{tir::Var("column"), width_};
    Expr column = panel.var * width_ + offset.var;
    Expr value = tir::Substitute(product_.right, {{product_.column.var, column}});
    if (!tir::IsInt(product_.column.extent % width_, 0)) {
      value = tir::IfThenElse(column < product_.column.extent, value, tir::Const(value.dtype(), 0));
    }
    std::vector<te::Axis> axes = product_.batch;
    axes.push_back(panel);
    axes.insert(axes.end(), product_.reduction.begin(), product_.reduction.end());
    axes.push_back(offset);
    return draft.Prepare(computation_, "packed", axes, value);
  }

  Expr Packed(std::vector<Expr> batch, const Expr& panel, const std::vector<Expr>& k,
              const Expr& column) const {
    batch.push_back(panel);
    batch.insert(batch.end(), k.begin(), k.end());
    batch.push_back(column);
    return packed_(batch);
  }

  void Sweep(const std::vector<Expr>& batch, const Expr& panel, const Expr& first_tile,
             const Expr& tiles) {
    tir::VarMap in_batch = AxesAt(product_.batch, batch);
    TileProduct tile_product{product_.reduction,
                             product_.rows[0].var,
                             tir::Substitute(product_.left, in_batch),
                             tir::Var("column"),
                             {}};
    tile_product.right = Packed(batch, panel, VarsOf(product_.reduction), tile_product.column);
    tir::Buffer sums = code_.Allocate("tile", product_.total.dtype(), {config_.tile.rows, width_});
    bool outgrows_cache =
        Estimate(computation_.output->shape[0]) * computation_.output->dtype.bytes() >
        cpu_.l2_bytes;
    Expr most_tiles = tir::Min(tiling_.count(), config_.tiles_per_sweep);
    code_.Serial("tile", tiles, [&](const Expr& step) {
      // A single tile reads the weights in one stream, which the hardware prefetches better.
      if (!tir::IsInt(tiling_.count(), 1)) {
        std::vector<Expr> origin(product_.reduction.size(), 0);
        for (const Expr& offset : PrefetchOffsets(tile_product, width_, step, most_tiles, cpu_)) {
          tile_product.prefetches.push_back(Packed(batch, panel + 1, origin, offset));
        }
      }
      Expr tile = first_tile + step;
      if (outgrows_cache) PrefetchEpilogue(in_batch, panel, tile);
      MultiplyTile(code_, tile_product, tiling_, tile, width_, config_.tile.lanes,
                   [&](int row, const Expr& column, const Expr& sum) {
                     code_.Store(sums, {row, column}, sum);
                   });
      Finish(in_batch, panel, tile, sums);
    });
  }

  /// Asks for the lines that a tile's epilogue will touch, so that they arrive during its
  /// reduction. They lie a row apart, which the hardware does not follow.
  void PrefetchEpilogue(tir::VarMap point, const Expr& panel, const Expr& tile) {
    const tir::Var& row_var = product_.rows[0].var;
    std::vector<Expr> accesses{computation_.output(product_.output_indices)};
    for (const tir::Load* load : LoadsOf(product_.result)) accesses.emplace_back(*load);
    std::erase_if(accesses, [&](const Expr& access) {
      return LoadsOf(access).size() > 1 || !tir::Uses(access, row_var) ||
             LargestStride(access, product_.column.var) != 1;
    });
    code_.Serial("row", tiling_.Height(tile), [&](const Expr& row) {
      point[row_var] = code_.Bind("row", tiling_.Start(tile) + row);
      for (const Expr& access : accesses) {
        for (int column = 0; column < width_;
             column += cpu_.cache_line_bytes / access.dtype().bytes()) {
          point[product_.column.var] = panel * width_ + column;
          code_.Evaluate(
              tir::MakeCall(tir::Intrinsic::kPrefetch, {tir::Substitute(access, point)}));
        }
      }
    });
  }

  /// The epilogue. It is a loop of its own, so that its constants do not compete for registers.
  void Finish(tir::VarMap point, const Expr& panel, const Expr& tile, const tir::Buffer& sums) {
    InBlock(code_, panel, product_.column.extent, width_, [&](const Expr& start, int count) {
      code_.Serial("row", tiling_.Height(tile), [&](const Expr& row) {
        point[product_.rows[0].var] = code_.Bind("row", tiling_.Start(tile) + row);
        InVectors(code_, count, config_.tile.lanes, [&](const Expr& i) {
          point[product_.column.var] = start + i;
          point[product_.total] = sums({row, start % width_ + i});
          code_.Store(computation_.output, tir::Substitute(product_.output_indices, point),
                      tir::Substitute(product_.result, point));
        });
      });
    });
  }

  const Computation& computation_;
  Contraction product_;
  const GemmConfig& config_;
  const target::CpuFacts& cpu_;
  RowTiling tiling_;
  int width_;
  Expr panels_;
  Expr depth_;
  Prepared packed_;
  tir::Builder code_;
};

}  // namespace

GemmConfig ChooseGemmConfig(const Contraction& contraction, const target::CpuFacts& cpu) {
  int64_t rows = EstimateVolume(ExtentsOf(contraction.rows));
  int64_t columns = Estimate(contraction.column.extent);
  TileShape tile = ChooseTileShape(rows, columns, contraction.total.dtype(), cpu);
  bool is_tall = tir::AsInt(tir::Product(ExtentsOf(contraction.rows))).value_or(0) > columns;
  return {tile, static_cast<int>((is_tall ? kRowsPerShortSweep : kRowsPerLongSweep) / tile.rows)};
}

Draft Gemm(const Computation& computation, const Contraction& contraction, const GemmConfig& config,
           const target::CpuFacts& cpu) {
  return GemmWriter(computation, contraction, config, cpu).Write();
}

}  // namespace tvm::kernels::cpu
