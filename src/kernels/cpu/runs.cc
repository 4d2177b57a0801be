#include "kernels/cpu/runs.h"

#include <algorithm>

#include "kernels/computation.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

/// The most points that the axes can have.
int64_t MostTerms(const std::vector<te::Axis>& axes) {
  return arith::Analyzer().BoundsOf(tir::Product(ExtentsOf(axes))).max;
}

}  // namespace

bool NeedsRuns(DataType dtype, const std::vector<te::Axis>& axes, int64_t longest) {
  return dtype.is_floating() && MostTerms(axes) > longest;
}

void ForEachRun(tir::Builder& code, const std::vector<te::Axis>& axes, int64_t longest,
                const RunBody& body) {
  // A run is a chunk of one axis, and the whole of each axis inside it.
  auto cut = axes.end() - 1;
  while (cut != axes.begin() && MostTerms({cut, axes.end()}) <= longest) --cut;
  int64_t chunk = longest / std::max<int64_t>(MostTerms({cut + 1, axes.end()}), 1);
  std::vector<te::Axis> outer(axes.begin(), cut);
  code.Nest("k", ExtentsOf(outer), [&](const std::vector<Expr>& outer_point) {
    code.Serial("run", tir::CeilDiv(cut->extent, chunk), [&](const Expr& run) {
      std::vector<te::Axis> inner(cut, axes.end());
      inner[0] = {tir::Var(cut->var->name),
                  tir::IsInt(cut->extent % chunk, 0)
                      ? Expr(chunk)
                      : code.Bind("terms", tir::Min(cut->extent - run * chunk, chunk))};
      body(inner, AxesAt({*cut}, {run * chunk + inner[0].var}, AxesAt(outer, outer_point)));
    });
  });
}

}  // namespace tvm::kernels::cpu
