#include "kernels/cpu/winograd.h"

#include "kernels/cpu/loops.h"
#include "kernels/cpu/winograd_integers.h"
#include "kernels/cpu/words.h"
#include "kernels/estimate.h"
#include "kernels/winograd_transform.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

using Square = std::function<Expr(int i, int j)>;
using SquareStore = std::function<void(int i, int j, const Expr& value)>;
using LineTransform = std::function<std::vector<Expr>(const std::vector<Expr>&)>;

/// Transforms the columns of a square of `side` values, and then the rows of that.
void TransformSquare(tir::Builder& code, int side, const Square& square,
                     const LineTransform& transform, const SquareStore& store) {
  std::vector<std::vector<Expr>> rows;
  for (int j = 0; j < side; ++j) {
    std::vector<Expr> column;
    for (int i = 0; i < side; ++i) column.push_back(code.Bind("x", square(i, j)));
    column = transform(column);
    rows.resize(column.size());
    for (size_t i = 0; i < column.size(); ++i) rows[i].push_back(code.Bind("y", column[i]));
  }
  for (int i = 0; i < std::ssize(rows); ++i) {
    std::vector<Expr> row = transform(rows[i]);
    for (int j = 0; j < std::ssize(row); ++j) store(i, j, row[j]);
  }
}

class WinogradWriter {
 public:
  WinogradWriter(const Computation& computation, const Convolution3x3& convolution,
                 const WinogradConfig& config, const target::CpuFacts& cpu)
      : computation_(computation),
        convolution_(convolution),
        product_(convolution.contraction),
        config_(config),
        cpu_(cpu),
        transform_(config.side, convolution.in_integers()),
        operand_(product_.left.dtype()),
        span_(transform_.products()),
        width_(config.tile.columns()),
        channels_(convolution.channel.extent),
        word_{tir::Var("k"), channels_ / ChannelsPerWord()},
        panels_(tir::CeilDiv(product_.column.extent, width_)),
        grid_(ExtentsOf(convolution.images)) {
    for (size_t axis = 0; axis < 2; ++axis)
      grid_.push_back(convolution.PatchesAlong(axis, config.side));
    patches_ = tir::Product(grid_);
  }

  Draft Write() {
    Draft draft{"winograd"};
    filters_ = TransformFilters(draft);
    code_.If(
        config_.shares_patches, [&] { WriteWithSharedPatches(); }, [&] { WriteWithOwnPatches(); });
    draft.body = code_.Finish();
    return draft;
  }

 private:
  /// Gives the number of groups.
  Expr GroupPatches(const PatchesPerTask& per_task) {
    most_per_task_ = per_task.most;
    per_task_ = code_.Bind("per_task", per_task.count);
    return code_.Bind("groups", tir::CeilDiv(patches_, per_task_));
  }

  void WriteWithSharedPatches() {
    const Expr groups = GroupPatches(config_.shared);
    const int64_t patch_instructions = Estimate(channels_) * span_ * span_;
    tir::Buffer inputs = AllocateInputs(groups * per_task_, tir::Scope::kGlobal);
    TaskNest(code_, {groups * per_task_}, patch_instructions, cpu_,
             [&](const std::vector<Expr>& patch) { TransformInput(patch[0], inputs, patch[0]); });
    TaskNest(code_, {groups, panels_}, patch_instructions * most_per_task_ * config_.tile.vectors,
             cpu_, [&](const std::vector<Expr>& point) {
               MultiplyPanel(inputs, point[0] * per_task_, point[0] * per_task_, point[1]);
             });
  }

  void WriteWithOwnPatches() {
    std::vector<Expr> extents = ExtentsOf(product_.batch);
    extents.insert(extents.begin(), GroupPatches(config_.own));
    code_.Parallel("task", tir::Product(extents), [&](const Expr& task) {
      const std::vector<Expr> point = tir::Unflatten(task, extents);
      const Expr group = code_.Bind("group", point[0]);
      for (size_t i = 1; i < point.size(); ++i) batch_.push_back(code_.Bind("batch", point[i]));
      tir::Buffer inputs = AllocateInputs(most_per_task_, tir::Scope::kLocal);
      code_.Serial("slot", per_task_, [&](const Expr& slot) {
        TransformInput(group * per_task_ + slot, inputs, slot);
      });
      code_.Serial("panel", panels_,
                   [&](const Expr& panel) { MultiplyPanel(inputs, 0, group * per_task_, panel); });
    });
  }

  int ChannelsPerWord() const { return product_.total.dtype().bytes() / operand_.bytes(); }

  /// What one step of the sum takes of an operand that depends on the channel.
  Expr WordOf(const Expr& operand) const {
    auto element = [&](int i) {
      return tir::Substitute(operand,
                             {{convolution_.channel.var, word_.var * ChannelsPerWord() + i}});
    };
    return convolution_.in_integers() ? JoinWord(operand_, element) : element(0);
  }

  /// As [batch, panel, position, position, word, column], transformed in float64.
  Prepared TransformFilters(Draft& draft) const {
    te::Axis panel{tir::Var("panel"), panels_};
    te::Axis i{tir::Var("i"), span_};
    te::Axis j{tir::Var("j"), span_};
    te::Axis offset{tir::Var("column"), width_};
    Expr column = panel.var * width_ + offset.var;
    Expr sum = tir::Const(DataType::Float(64), 0);
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) {
        // Columns past the last repeat it, and are never stored.
        tir::VarMap tap = AxesAt({convolution_.taps[0], convolution_.taps[1], product_.column},
                                 {a, b, tir::Min(column, product_.column.extent - 1)});
        sum = sum + transform_.FilterWeight(i.var, a) * transform_.FilterWeight(j.var, b) *
                        tir::CastTo(sum.dtype(), tir::Substitute(product_.right, tap));
      }
    }
    std::vector<te::Axis> axes = product_.batch;
    axes.insert(axes.end(), {panel, i, j, word_, offset});
    return draft.Prepare(computation_, "filters", axes, WordOf(tir::CastTo(operand_, sum)));
  }

  /// As [position, slot and channel]. A line between positions keeps them in different cache sets.
  tir::Buffer AllocateInputs(const Expr& slots, tir::Scope scope) {
    return code_.Allocate(
        "inputs", operand_,
        {span_ * span_, slots * channels_ + cpu_.cache_line_bytes / operand_.bytes()}, scope);
  }

  /// The image and the first output of a patch.
  tir::VarMap Locate(const Expr& patch) {
    std::vector<Expr> point = tir::Unflatten(patch, grid_);
    tir::VarMap map = AxesAt(convolution_.images, point, AxesAt(product_.batch, batch_));
    for (size_t i = 0; i < 2; ++i) {
      const Expr& place = point[point.size() - 2 + i];
      const int64_t dilation = convolution_.dilations[i];
      map[convolution_.positions[i].var] =
          code_.Bind("corner", place / dilation * (dilation * config_.side) + place % dilation);
    }
    return map;
  }

  /// Slots past the last patch repeat it, and a patch that overhangs repeats the image's edge. The
  /// outputs that depend on either are never stored.
  void TransformInput(const Expr& patch, const tir::Buffer& inputs, const Expr& slot) {
    tir::VarMap point = Locate(code_.Bind("patch", tir::Min(patch, patches_ - 1)));
    std::array<std::vector<Expr>, 2> lines;
    for (size_t axis = 0; axis < 2; ++axis) {
      const te::Axis& position = convolution_.positions[axis];
      const int64_t dilation = convolution_.dilations[axis];
      bool overhangs = !tir::IsInt(position.extent % (dilation * config_.side), 0);
      for (int i = 0; i < span_; ++i) {
        Expr line = point[position.var] + i * dilation;
        bool is_inside = !overhangs || (dilation == 1 && i <= 2);
        lines[axis].push_back(
            is_inside ? line
                      : code_.Bind("line", tir::Min(line, position.extent + (2 * dilation - 1))));
      }
      point[convolution_.taps[axis].var] = 0;
    }
    ForEachBlock(
        code_, channels_, config_.tile.lanes * ChannelsPerWord(),
        [&](const Expr& start, int count) {
          code_.Vectorized("lane", count, [&](const Expr& lane) {
            auto read = [&](int i, int j) {
              return tir::Substitute(product_.left,
                                     AxesAt({convolution_.positions[0], convolution_.positions[1],
                                             convolution_.channel},
                                            {lines[0][i], lines[1][j], start + lane}, point));
            };
            TransformSquare(
                code_, span_, read,
                [&](const std::vector<Expr>& line) { return transform_.Input(code_, line); },
                [&](int i, int j, const Expr& value) {
                  code_.Store(inputs, {i * span_ + j, slot * channels_ + start + lane}, value);
                });
          });
        });
  }

  /// One task's patches, which are in `inputs` from `first_slot` on, times one panel of filters.
  void MultiplyPanel(const tir::Buffer& inputs, const Expr& first_slot, const Expr& first_patch,
                     const Expr& panel) {
    tir::Buffer sums =
        code_.Allocate("products", product_.total.dtype(), {most_per_task_, span_ * span_, width_});
    RowTiling tiling(per_task_, config_.tile.rows);
    const te::Axis& channel = convolution_.channel;
    code_.Serial("position", span_ * span_, [&](const Expr& position) {
      auto filter = [&](const Expr& at, const Expr& k, const Expr& column) {
        std::vector<Expr> indices = batch_;
        indices.insert(indices.end(), {panel, 0, at, k, column});
        return filters_(indices);
      };
      TileProduct product{{word_}, tir::Var("slot"), {}, tir::Var("column"), {}};
      product.left =
          WordOf(inputs({position, (first_slot + product.row) * channels_ + channel.var}));
      product.right = filter(position, word_.var, product.column);
      if (convolution_.in_integers()) product.multiply_add = FormatOfHalves().multiply_add;
      code_.Serial("tile", tiling.count(), [&](const Expr& tile) {
        for (const Expr& offset : PrefetchOffsets(product, width_, tile, tiling.count(), cpu_))
          product.prefetches.push_back(filter(position + 1, 0, offset));
        MultiplyTile(code_, product, tiling, tile, width_, config_.tile.lanes,
                     [&](int row, const Expr& column, const Expr& sum) {
                       code_.Store(sums, {tiling.Start(tile) + row, position, column}, sum);
                     });
      });
    });
    code_.Serial("slot", tir::Min(per_task_, patches_ - first_patch),
                 [&](const Expr& slot) { Finish(sums, slot, first_patch + slot, panel); });
  }

  /// Transforms one patch's sums back, and runs the epilogue on those outputs that exist.
  void Finish(const tir::Buffer& sums, const Expr& slot, const Expr& patch, const Expr& panel) {
    int side = config_.side;
    int lanes = config_.tile.lanes;
    tir::Buffer outputs = code_.Allocate("outputs", sums->dtype, {side, side, width_});
    code_.Serial("vector", config_.tile.vectors, [&](const Expr& vector) {
      code_.Vectorized("lane", lanes, [&](const Expr& lane) {
        Expr column = vector * lanes + lane;
        TransformSquare(
            code_, span_,
            [&](int i, int j) {
              return sums({slot, i * span_ + j, column});
            },
            [&](const std::vector<Expr>& line) { return transform_.Output(code_, line); },
            [&](int i, int j, const Expr& value) {
              code_.Store(outputs, {i, j, column},
                          convolution_.in_integers() ? Unscaled(value, side) : value);
            });
      });
    });

    const tir::VarMap corner = Locate(patch);
    const auto& [y, x] = convolution_.positions;
    std::vector<te::Axis> axes{y, x, product_.column};
    std::vector<Expr> first{corner.at(y.var), corner.at(x.var)};
    const std::array<int64_t, 2>& steps = convolution_.dilations;
    std::vector<Expr> extents{tir::Min(side, tir::CeilDiv(y.extent - first[0], steps[0])),
                              tir::Min(side, tir::CeilDiv(x.extent - first[1], steps[1]))};
    InBlock(code_, panel, product_.column.extent, width_, [&](const Expr& start, int count) {
      code_.Nest("pixel", extents, [&](const std::vector<Expr>& pixel) {
        InVectors(code_, count, lanes, [&](const Expr& i) {
          tir::VarMap point = AxesAt(
              axes, {first[0] + pixel[0] * steps[0], first[1] + pixel[1] * steps[1], start + i},
              corner);
          point[product_.total] = outputs({pixel[0], pixel[1], start % width_ + i});
          code_.Store(computation_.output, tir::Substitute(product_.output_indices, point),
                      tir::Substitute(product_.result, point));
        });
      });
    });
  }

  const Computation& computation_;
  const Convolution3x3& convolution_;
  const Contraction& product_;
  const WinogradConfig& config_;
  const target::CpuFacts& cpu_;
  WinogradTransform transform_;
  DataType operand_;  ///< Of the transformed inputs and filters.
  int span_;          ///< The side of a patch of inputs.
  int width_;
  Expr channels_;
  te::Axis word_;  ///< The steps of the sum over the channels.
  Expr panels_;
  std::vector<Expr> grid_;  ///< The images, and the patches down and across each.
  Expr patches_;
  Expr per_task_;
  int64_t most_per_task_ = 0;
  std::vector<Expr> batch_;  ///< The point of the batch in hand.
  Prepared filters_;
  tir::Builder code_;
};

}  // namespace

Draft Winograd(const Computation& computation, const Convolution3x3& convolution,
               const WinogradConfig& config, const target::CpuFacts& cpu) {
  return WinogradWriter(computation, convolution, config, cpu).Write();
}

}  // namespace tvm::kernels::cpu
