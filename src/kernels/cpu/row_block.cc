#include "kernels/cpu/row_block.h"

#include <algorithm>

#include "kernels/cpu/loops.h"
#include "kernels/cpu/runs.h"
#include "kernels/estimate.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

/// A 3x3 window is unrolled whole, and a larger one a row at a time.
constexpr int64_t kMostUnrolledTaps = 9;
/// Independent sums that hide the latency of an addition.
constexpr int kPartialVectors = 4;

/// This many terms round to within about 1e-5 of their sum, even if all are equal.
constexpr int64_t kLongestRun = 512;

using PointBody = std::function<void(const tir::VarMap&)>;

/// Loops over `axes`, of which the innermost are unrolled up to `most_unrolled` points.
void ForEachPoint(tir::Builder& code, std::vector<te::Axis> axes, const tir::VarMap& outer,
                  int64_t most_unrolled, const PointBody& body) {
  if (axes.empty()) return body(outer);
  te::Axis axis = axes.front();
  // With an empty axis inside it, even a symbolic one has a constant number of points.
  bool unroll =
      tir::AsInt(axis.extent) &&
      tir::AsInt(tir::Product(ExtentsOf(axes))).value_or(most_unrolled + 1) <= most_unrolled;
  axes.erase(axes.begin());
  code.Loop(unroll ? tir::ForKind::kUnrolled : tir::ForKind::kSerial, axis.var->name, axis.extent,
            [&](const Expr& index) {
              ForEachPoint(code, axes, AxesAt({axis}, {index}, outer), most_unrolled, body);
            });
}

/// One step of a reduction.
Expr Combine(const te::Stage& stage, const Expr& total, const Expr& term) {
  const auto* product = term.As<tir::Binary>();
  if (stage.reducer == tir::BinaryOp::kAdd && product != nullptr &&
      product->op == tir::BinaryOp::kMul) {
    return tir::MulAdd(product->a, product->b, total);
  }
  return tir::MakeBinary(*stage.reducer, total, term);
}

/// How many partial sums to keep over `extent` terms: a power of two. The terms that do not fill
/// them all are added one at a time, so several vectors pay only for a long reduction.
int PartialSums(const Expr& extent, int lanes) {
  int64_t terms = Estimate(extent);
  int width = lanes * kPartialVectors;
  while (width > lanes && terms < 8 * width) width /= 2;
  while (width > 1 && terms < width) width /= 2;
  return width;
}

}  // namespace

RowBlockWriter::RowBlockWriter(tir::Builder& code, const RowProgram& program, RowBlock block,
                               const target::CpuFacts& cpu)
    : code_(code), program_(program), block_(std::move(block)), cpu_(cpu) {}

void RowBlockWriter::Write(const te::Stage& stage) {
  if (!stage.output.same_as(program_.stages.back().output)) AllocateLocal(stage);
  if (block_.copies * block_.width > 1) return WriteAcross(stage);
  std::vector<te::Axis> axes = InMemoryOrder(SpatialAxes(stage), stage.value);
  bool reduces = !stage.reduction_axes.empty();
  if (!axes.empty() && (!reduces || LargestStride(stage.value, axes.back().var) <= 1)) {
    WriteAlongAxis(stage, axes.back());
  } else if (reduces) {
    WriteAlongReduction(stage);
  } else {
    WriteAcross(stage);
  }
}

tir::Buffer RowBlockWriter::AllocateLocal(const te::Stage& stage) {
  std::vector<Expr> shape = stage.output->shape;
  shape.insert(shape.end(), {block_.copies, block_.width});
  return locals_[stage.output] = code_.Allocate(stage.output->name, stage.output->dtype, shape);
}

Expr RowBlockWriter::ForRow(const Expr& expr, const Expr& copy, const Expr& lane) const {
  return tir::RewriteExprs(tir::Substitute(expr, block_.rows(copy, lane)), [&](const Expr& part) {
    const auto* load = part.As<tir::Load>();
    auto local = load != nullptr ? locals_.find(load->buffer) : locals_.end();
    if (local == locals_.end()) return part;
    std::vector<Expr> indices = load->indices;
    indices.insert(indices.end(), {copy, lane});
    return local->second(indices);
  });
}

void RowBlockWriter::ForEachSlot(Slots slots, const SlotBody& body) {
  int lanes = LanesOf(program_.stages.front().output->dtype, cpu_);
  code_.Unrolled("copy", slots.copies, [&](const Expr& copy) {
    InVectors(code_, slots.width, lanes, [&](const Expr& lane) { body(copy, lane); });
  });
}

tir::Buffer RowBlockWriter::Reduce(const te::Stage& stage, const std::vector<te::Axis>& taps,
                                   Slots slots, const Term& term) {
  auto assign = [&](const tir::Buffer& buffer, const Term& value) {
    ForEachSlot(slots, [&](const Expr& copy, const Expr& lane) {
      code_.Store(buffer, {copy, lane}, tir::CastTo(buffer->dtype, value(copy, lane)));
    });
  };
  auto start = [&](DataType dtype) {
    tir::Buffer totals = code_.Allocate("totals", dtype, {slots.copies, slots.width});
    assign(totals, [&](const Expr&, const Expr&) { return te::IdentityOf(*stage.reducer, dtype); });
    return totals;
  };
  auto reduce = [&](const std::vector<te::Axis>& axes, const tir::VarMap& run) {
    tir::Buffer totals = start(stage.output->dtype);
    ForEachPoint(code_, axes, {}, kMostUnrolledTaps, [&](const tir::VarMap& tap) {
      assign(totals, [&](const Expr& copy, const Expr& lane) {
        return Combine(stage, totals({copy, lane}),
                       tir::Substitute(tir::Substitute(term(copy, lane), run), tap));
      });
    });
    return totals;
  };
  if (stage.reducer != tir::BinaryOp::kAdd || !NeedsRuns(stage.output->dtype, taps, kLongestRun))
    return reduce(taps, {});

  // There may be very many runs too, so they are added in float64.
  tir::Buffer wide = start(DataType::Float(64));
  ForEachRun(code_, taps, kLongestRun,
             [&](const std::vector<te::Axis>& axes, const tir::VarMap& run) {
               tir::Buffer part = reduce(axes, run);
               assign(wide, [&](const Expr& copy, const Expr& lane) {
                 return wide({copy, lane}) + tir::CastTo(wide->dtype, part({copy, lane}));
               });
             });
  tir::Buffer totals = code_.Allocate("totals", stage.output->dtype, wide->shape);
  assign(totals, [&](const Expr& copy, const Expr& lane) { return wide({copy, lane}); });
  return totals;
}

void RowBlockWriter::Store(const te::Stage& stage, const tir::VarMap& point, const Expr& copy,
                           const Expr& lane, const Expr& value) {
  Expr element = locals_.count(stage.output) != 0
                     ? stage.output({stage.axes.begin(), stage.axes.end()})
                     : program_.output(program_.output_indices);
  element = ForRow(tir::Substitute(element, point), copy, lane);
  code_.Store(element.As<tir::Load>()->buffer, element.As<tir::Load>()->indices, value);
}

void RowBlockWriter::WriteAcross(const te::Stage& stage) {
  Slots rows{block_.copies, block_.width};
  ForEachPoint(
      code_, InMemoryOrder(SpatialAxes(stage), stage.value), {}, 0, [&](const tir::VarMap& point) {
        Term value = [&](const Expr& copy, const Expr& lane) {
          return ForRow(tir::Substitute(stage.value, point), copy, lane);
        };
        tir::Buffer totals =
            stage.reducer
                ? Reduce(stage, InMemoryOrder(stage.reduction_axes, stage.value), rows, value)
                : tir::Buffer();
        ForEachSlot(rows, [&](const Expr& copy, const Expr& lane) {
          Store(stage, point, copy, lane, stage.reducer ? totals({copy, lane}) : value(copy, lane));
        });
      });
}

void RowBlockWriter::WriteAlongAxis(const te::Stage& stage, const te::Axis& along) {
  std::vector<te::Axis> others = InMemoryOrder(SpatialAxes(stage), stage.value);
  std::erase_if(others, [&](const te::Axis& axis) { return axis.var.same_as(along.var); });
  int width = LanesOf(stage.output->dtype, cpu_) * (stage.reducer ? kPartialVectors : 1);
  ForEachPoint(code_, others, {}, 0, [&](const tir::VarMap& outer) {
    ForEachBlock(code_, along.extent, width, [&](const Expr& start, int count) {
      auto at = [&](const Expr& lane) { return AxesAt({along}, {start + lane}, outer); };
      Term value = [&](const Expr&, const Expr& lane) {
        return ForRow(tir::Substitute(stage.value, at(lane)), 0, 0);
      };
      tir::Buffer totals =
          stage.reducer ? Reduce(stage, stage.reduction_axes, {1, count}, value) : tir::Buffer();
      ForEachSlot({1, count}, [&](const Expr&, const Expr& lane) {
        Store(stage, at(lane), 0, 0, stage.reducer ? totals({0, lane}) : value(0, lane));
      });
    });
  });
}

void RowBlockWriter::WriteAlongReduction(const te::Stage& stage) {
  std::vector<te::Axis> taps = InMemoryOrder(stage.reduction_axes, stage.value);
  te::Axis along = taps.back();
  int width = PartialSums(along.extent, LanesOf(stage.output->dtype, cpu_));
  ForEachPoint(code_, SpatialAxes(stage), {}, 0, [&](const tir::VarMap& point) {
    // Reduces `blocks` blocks of `count` terms from `start` on, into `count` partial results.
    auto reduce = [&](const Expr& start, const Expr& blocks, int count) {
      taps.back() = {tir::Var("block"), blocks};
      return Reduce(stage, taps, {1, count}, [&](const Expr&, const Expr& lane) {
        return ForRow(
            tir::Substitute(stage.value,
                            AxesAt({along}, {start + taps.back().var * count + lane}, point)),
            0, 0);
      });
    };
    tir::Buffer partial = reduce(0, along.extent / width, width);
    tir::Buffer rest = reduce(along.extent / width * width, along.extent % width, 1);
    for (int half = width / 2; half >= 1; half /= 2) {
      ForEachSlot({1, half}, [&](const Expr&, const Expr& lane) {
        code_.Store(partial, {0, lane},
                    Combine(stage, partial({0, lane}), partial({0, lane + half})));
      });
    }
    Store(stage, point, 0, 0, Combine(stage, partial({0, 0}), rest({0, 0})));
  });
}

}  // namespace tvm::kernels::cpu
