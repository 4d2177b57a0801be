#include "kernels/cpu/staging.h"

#include "kernels/cpu/loops.h"
#include "kernels/estimate.h"
#include "kernels/split_axes.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

/// A block is one task, and with fewer than this for each core one of them waits for the last.
constexpr int64_t kFewestBlocksPerCore = 2;
/// With more columns, a pass over the left operand is a small share of the time.
constexpr int64_t kMostColumns = 256;

int64_t DepthOf(const Contraction& product) {
  return tir::AsInt(product.reduction[0].extent).value_or(0);
}

}  // namespace

bool CanStage(const Contraction& product, const target::CpuFacts& cpu) {
  const DataType dtype = product.total.dtype();
  if (dtype != DataType::Float(32) || !product.batch.empty() || product.reduction.size() != 1)
    return false;
  // A symbolic extent is often a batch of one.
  double rows = 1;
  for (const te::Axis& axis : product.rows)
    rows *= static_cast<double>(tir::AsInt(axis.extent).value_or(1));
  const int64_t depth = DepthOf(product);
  return rows >= static_cast<double>(kRowsPerBlock * kFewestBlocksPerCore * cpu.cores) &&
         depth >= LanesOf(dtype, cpu) &&
         2 * kRowsPerBlock * depth * dtype.bytes() <= cpu.l2_bytes &&
         tir::AsInt(product.column.extent).value_or(kMostColumns + 1) <= kMostColumns;
}

bool IsPlainRead(const Contraction& product, const target::CpuFacts& cpu) {
  if (product.left.As<tir::Load>() == nullptr) return false;
  Expr left = product.left;
  const te::Axis k = SplitLastAxis(product.reduction, {&left}).value_or(product.reduction).back();
  return ReadsEvenly(left, k.var) && Estimate(k.extent) >= LanesOf(left.dtype(), cpu);
}

Expr StageRows(tir::Builder& code, const Contraction& product, const Expr& first, const Expr& rows,
               int64_t capacity, const target::CpuFacts& cpu) {
  const te::Axis& row = product.rows[0];
  const te::Axis& k = product.reduction[0];
  const DataType dtype = product.left.dtype();
  // An odd number of lines from row to row keeps a tile's rows in different cache sets.
  const int64_t line = cpu.cache_line_bytes / dtype.bytes();
  const int64_t stride = (CeilDiv(DepthOf(product), line) | 1) * line;
  const tir::Buffer block = code.Allocate("block", dtype, {capacity, stride});
  code.Serial("row", rows, [&](const Expr& i) {
    const Expr source = code.Bind("row", first + i);
    ForEachBlock(code, k.extent, LanesOf(dtype, cpu), [&](const Expr& start, int count) {
      code.Vectorized("lane", count, [&](const Expr& lane) {
        code.Store(block, {i, start + lane},
                   tir::Substitute(product.left, AxesAt({row, k}, {source, start + lane})));
      });
    });
  });
  return block({row.var - first, k.var});
}

}  // namespace tvm::kernels::cpu
