#include "kernels/gpu/injective.h"

#include "kernels/estimate.h"
#include "kernels/gpu/grid.h"
#include "kernels/gpu/space.h"
#include "kernels/gpu/transpose.h"
#include "kernels/merge_axes.h"
#include "tir/op.h"

namespace tvm::kernels::gpu {

using tir::Expr;

namespace {

/// A shorter tensor costs its launch and no more, so vectors would not repay the code for a tail.
constexpr int64_t kShortestWithTail = 1 << 14;

/// Vectors along the only axis, of which the last may be cut short.
void WriteWithTail(tir::Builder& code, const te::Axis& axis, int lanes, const Expr& value,
                   const Expr& destination, const target::GpuFacts& gpu) {
  ForEachItem(code, tir::CeilDiv(axis.extent, lanes), gpu, [&](const Expr& item) {
    auto store = [&](const Expr& lane) {
      StoreAt(code, destination, value, {{axis.var, item * lanes + lane}});
    };
    code.If(
        item < axis.extent / lanes, [&] { code.Vectorized("lane", lanes, store); },
        [&] { code.Serial("rest", axis.extent % lanes, store); });
  });
}

}  // namespace

Draft Injective(const Computation& computation, const target::GpuFacts& gpu) {
  Expr value = computation.result().value;
  Expr destination = computation.output(computation.output_indices);
  std::vector<te::Axis> axes = MergeAxes(
      InMemoryOrder(SpatialAxes(computation.result()), destination), {&value, &destination});
  if (std::optional<Draft> transpose = Transpose(axes, value, destination, gpu)) return *transpose;

  tir::Builder code;
  Space space = InVectors(axes, {value, destination});
  bool is_one_long_axis =
      axes.size() == 1 && tir::AsInt(axes[0].extent).value_or(INT64_MAX) >= kShortestWithTail;
  int lanes = is_one_long_axis ? VectorLanes(axes[0], {value, destination}) : 1;
  if (lanes > space.lanes) {
    WriteWithTail(code, axes[0], lanes, value, destination, gpu);
  } else {
    ForEachItem(code, space.items(), gpu, [&](const Expr& item) {
      Space::Point point = space.Locate(code, item);
      code.Vectorized("lane", space.lanes,
                      [&](const Expr& lane) { StoreAt(code, destination, value, point(lane)); });
    });
  }
  return {"injective", code.Finish()};
}

}  // namespace tvm::kernels::gpu
