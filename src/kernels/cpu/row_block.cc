#include "kernels/cpu/row_block.h"

#include <algorithm>

#include "kernels/cpu/loops.h"
#include "kernels/estimate.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

/// A 3x3 window is unrolled whole, and a larger one a row at a time.
constexpr int64_t kMostUnrolledTaps = 9;
/// Independent sums that hide the latency of an addition.
constexpr int kPartialVectors = 4;

using PointBody = std::function<void(const tir::VarMap&)>;

/// Loops over `axes`, of which the innermost are unrolled up to `most_unrolled` points.
void ForEachPoint(tir::Builder& code, std::vector<te::Axis> axes, const tir::VarMap& outer,
                  int64_t most_unrolled, const PointBody& body) {
  if (axes.empty()) return body(outer);
  bool unroll =
      tir::AsInt(tir::Product(ExtentsOf(axes))).value_or(most_unrolled + 1) <= most_unrolled;
  te::Axis axis = axes.front();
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

Expr Identity(const te::Stage& stage) {
  return te::IdentityOf(*stage.reducer, stage.output->dtype);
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

void RowBlockWriter::ForEachRow(const RowBody& body) {
  int lanes = LanesOf(program_.stages.front().output->dtype, cpu_);
  code_.Unrolled("copy", block_.copies, [&](const Expr& copy) {
    InVectors(code_, block_.width, lanes, [&](const Expr& lane) { body(copy, lane); });
  });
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
  ForEachPoint(
      code_, InMemoryOrder(SpatialAxes(stage), stage.value), {}, 0, [&](const tir::VarMap& point) {
        if (!stage.reducer) {
          return ForEachRow([&](const Expr& copy, const Expr& lane) {
            Store(stage, point, copy, lane,
                  ForRow(tir::Substitute(stage.value, point), copy, lane));
          });
        }
        tir::Buffer totals =
            code_.Allocate("totals", stage.output->dtype, {block_.copies, block_.width});
        ForEachRow([&](const Expr& copy, const Expr& lane) {
          code_.Store(totals, {copy, lane}, Identity(stage));
        });
        ForEachPoint(
            code_, InMemoryOrder(stage.reduction_axes, stage.value), point, kMostUnrolledTaps,
            [&](const tir::VarMap& tap) {
              ForEachRow([&](const Expr& copy, const Expr& lane) {
                Expr term = ForRow(tir::Substitute(stage.value, tap), copy, lane);
                code_.Store(totals, {copy, lane}, Combine(stage, totals({copy, lane}), term));
              });
            });
        ForEachRow([&](const Expr& copy, const Expr& lane) {
          Store(stage, point, copy, lane, totals({copy, lane}));
        });
      });
}

void RowBlockWriter::WriteAlongAxis(const te::Stage& stage, const te::Axis& along) {
  std::vector<te::Axis> others = InMemoryOrder(SpatialAxes(stage), stage.value);
  std::erase_if(others, [&](const te::Axis& axis) { return axis.var.same_as(along.var); });
  int lanes = LanesOf(stage.output->dtype, cpu_);
  Expr value = ForRow(stage.value, 0, 0);
  ForEachPoint(code_, others, {}, 0, [&](const tir::VarMap& outer) {
    ForEachBlock(code_, along.extent, stage.reducer ? kPartialVectors * lanes : lanes,
                 [&](const Expr& start, int count) {
                   auto at = [&](const tir::VarMap& point, const Expr& i) {
                     return AxesAt({along}, {start + i}, point);
                   };
                   if (!stage.reducer) {
                     return InVectors(code_, count, lanes, [&](const Expr& i) {
                       Store(stage, at(outer, i), 0, 0, tir::Substitute(value, at(outer, i)));
                     });
                   }
                   tir::Buffer totals = code_.Allocate("totals", stage.output->dtype, {count});
                   InVectors(code_, count, lanes,
                             [&](const Expr& i) { code_.Store(totals, {i}, Identity(stage)); });
                   ForEachPoint(code_, stage.reduction_axes, outer, 0, [&](const tir::VarMap& tap) {
                     InVectors(code_, count, lanes, [&](const Expr& i) {
                       code_.Store(totals, {i},
                                   Combine(stage, totals({i}), tir::Substitute(value, at(tap, i))));
                     });
                   });
                   InVectors(code_, count, lanes,
                             [&](const Expr& i) { Store(stage, at(outer, i), 0, 0, totals({i})); });
                 });
  });
}

void RowBlockWriter::WriteAlongReduction(const te::Stage& stage) {
  std::vector<te::Axis> taps = InMemoryOrder(stage.reduction_axes, stage.value);
  te::Axis along = taps.back();
  taps.pop_back();
  int lanes = LanesOf(stage.output->dtype, cpu_);
  int width = PartialSums(along.extent, lanes);
  Expr value = ForRow(stage.value, 0, 0);

  ForEachPoint(code_, SpatialAxes(stage), {}, 0, [&](const tir::VarMap& point) {
    tir::Buffer partial = code_.Allocate("partial", stage.output->dtype, {width});
    tir::Buffer rest = code_.Allocate("rest", stage.output->dtype, {});
    InVectors(code_, width, lanes,
              [&](const Expr& i) { code_.Store(partial, {i}, Identity(stage)); });
    code_.Store(rest, {}, Identity(stage));
    ForEachPoint(code_, taps, point, 0, [&](const tir::VarMap& tap) {
      auto term = [&](const Expr& i) { return tir::Substitute(value, AxesAt({along}, {i}, tap)); };
      code_.Serial("block", along.extent / width, [&](const Expr& block) {
        InVectors(code_, width, lanes, [&](const Expr& i) {
          code_.Store(partial, {i}, Combine(stage, partial({i}), term(block * width + i)));
        });
      });
      code_.Serial("i", along.extent % width, [&](const Expr& i) {
        code_.Store(rest, {}, Combine(stage, rest({}), term(along.extent / width * width + i)));
      });
    });
    for (int half = width / 2; half >= 1; half /= 2) {
      InVectors(code_, half, lanes, [&](const Expr& i) {
        code_.Store(partial, {i}, Combine(stage, partial({i}), partial({i + half})));
      });
    }
    Store(stage, point, 0, 0, Combine(stage, partial({0}), rest({})));
  });
}

}  // namespace tvm::kernels::cpu
