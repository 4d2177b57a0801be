#include "kernels/cpu/interleave.h"

#include "kernels/cpu/loops.h"
#include "kernels/estimate.h"
#include "kernels/split_axes.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

/// Each vector that is stored takes a shuffle for each stream, so more are no faster than a gather.
constexpr int64_t kMostStreams = 4;

bool Interleaves(const te::Axis& along, const te::Axis& across, const Expr& value,
                 const Expr& position, int lanes) {
  auto has_stride = [&](const te::Axis& axis, const Expr& stride) {
    const std::optional<Expr> own = arith::Analyzer().StrideOf(position, axis.var);
    return own && arith::CanProveEqual(*own, stride);
  };
  const int64_t streams = tir::AsInt(across.extent).value_or(0);
  return 1 < streams && streams <= kMostStreams && Estimate(along.extent) >= lanes &&
         has_stride(across, 1) && has_stride(along, streams) && ReadsEvenly(value, along.var) &&
         LargestStride(value, along.var) <= 1;
}

}  // namespace

std::optional<tir::Stmt> Interleave(const std::vector<te::Axis>& axes, const Expr& value,
                                    const Expr& destination, const target::CpuFacts& cpu) {
  if (axes.size() < 2) return std::nullopt;
  const tir::Load& output = *destination.As<tir::Load>();
  const te::Axis& along = axes[axes.size() - 2];
  const int lanes = LanesOf(value.dtype(), cpu);
  if (!Interleaves(along, axes.back(), value, output.indices[0], lanes)) return std::nullopt;

  const auto streams = static_cast<int>(*tir::AsInt(axes.back().extent));
  std::vector<Expr> extents = ExtentsOf({axes.begin(), axes.end() - 2});
  extents.push_back(tir::CeilDiv(along.extent, lanes));
  const int64_t instructions = streams * (EstimateInstructions(value) + streams);
  tir::Builder code;
  TaskNest(code, extents, instructions, cpu, [&](const std::vector<Expr>& point) {
    InBlock(code, point.back(), along.extent, lanes, [&](const Expr& start, int count) {
      auto at = [&](const Expr& expr, const Expr& lane, const Expr& stream) {
        std::vector<Expr> indices(point.begin(), point.end() - 1);
        indices.insert(indices.end(), {start + lane, stream});
        return tir::Substitute(expr, AxesAt(axes, indices));
      };
      const tir::Buffer apart = code.Allocate("apart", value.dtype(), {streams, count});
      const tir::Buffer together = code.Allocate("together", value.dtype(), {count * streams});
      code.Unrolled("stream", streams, [&](const Expr& stream) {
        code.Vectorized("lane", count, [&](const Expr& lane) {
          code.Store(apart, {stream, lane}, at(value, lane, stream));
        });
      });
      code.Unrolled("i", count * streams, [&](const Expr& i) {
        code.Store(together, {i}, apart({i % streams, i / streams}));
      });
      InVectors(code, count * streams, lanes, [&](const Expr& i) {
        code.Store(output.buffer, {at(output.indices[0], 0, 0) + i}, together({i}));
      });
    });
  });
  return code.Finish();
}

}  // namespace tvm::kernels::cpu
