#include "kernels/cpu/border.h"

#include <algorithm>
#include <span>

#include "kernels/cpu/loops.h"
#include "kernels/estimate.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

struct Dimension {
  int64_t before;
  Expr extent;
  int64_t after;

  Expr Stored() const { return before + extent + after; }
  bool HasBorder() const { return before != 0 || after != 0; }
};

using Dimensions = std::span<const Dimension>;

Expr StoredSize(Dimensions dimensions) {
  Expr size = 1;
  for (const Dimension& dimension : dimensions) size = size * dimension.Stored();
  return size;
}

class BorderWriter {
 public:
  BorderWriter(tir::Builder& code, tir::Buffer storage, int lanes)
      : code_(code), storage_(std::move(storage)), lanes_(lanes) {}

  void Zero(const Expr& offset, const Expr& size) {
    ForEachBlock(code_, size, lanes_, [&](const Expr& start, int count) {
      code_.Vectorized("lane", count, [&](const Expr& lane) {
        code_.Store(storage_, {offset + start + lane}, tir::Const(storage_->dtype, 0));
      });
    });
  }

  /// The border of the slab that starts at `offset`.
  void ZeroBorder(const Expr& offset, Dimensions dimensions) {
    if (std::none_of(dimensions.begin(), dimensions.end(), std::mem_fn(&Dimension::HasBorder)))
      return;
    const Dimension& outer = dimensions.front();
    Expr stride = StoredSize(dimensions.subspan(1));
    Zero(offset, outer.before * stride);
    code_.Serial("i", outer.extent, [&](const Expr& i) {
      ZeroBorder(offset + (outer.before + i) * stride, dimensions.subspan(1));
    });
    Zero(offset + (outer.before + outer.extent) * stride, outer.after * stride);
  }

 private:
  tir::Builder& code_;
  tir::Buffer storage_;
  int lanes_;
};

}  // namespace

tir::Stmt WriteBorder(const tir::Buffer& storage, const graph::TensorType& type,
                      const target::CpuFacts& cpu) {
  const graph::Layout& layout = type.layout;
  if (layout.border_before.empty()) return {};
  std::vector<Dimension> dimensions;
  for (int position = 0; position < type.rank(); ++position) {
    int dim = layout.order.empty() ? position : layout.order[position];
    dimensions.push_back({layout.border_before[dim], type.shape[dim], layout.border_after[dim]});
  }
  auto first =
      std::find_if(dimensions.begin(), dimensions.end(), std::mem_fn(&Dimension::HasBorder));
  if (first == dimensions.end()) return {};

  // Tasks follow the outermost bordered dimension, as those of the kernels on either side do, so
  // that a core mostly writes lines that it will itself use.
  Dimensions inner(first + 1, dimensions.end());
  Expr stride = StoredSize(inner);
  int lanes = LanesOf(type.dtype, cpu);
  tir::Builder code;
  BorderWriter writer(code, storage, lanes);
  std::vector<Expr> extents{StoredSize({dimensions.begin(), first}), first->Stored()};
  TaskNest(code, extents, Estimate(stride) / lanes, cpu, [&](const std::vector<Expr>& point) {
    Expr offset = code.Bind("offset", tir::Flatten(point, extents) * stride);
    code.If(
        first->before <= point[1] && point[1] < first->before + first->extent,
        [&] { writer.ZeroBorder(offset, inner); }, [&] { writer.Zero(offset, stride); });
  });
  return code.Finish();
}

}  // namespace tvm::kernels::cpu
