#include "ops/window.h"

#include "arith/analyzer.h"

namespace tvm::ops {

SlidingWindow::SlidingWindow(Operands& operands, Tensor x, Shape extents)
    : x_(std::move(x)),
      extents_(std::move(extents)),
      strides_(operands.attributes.Get<Ints>("strides")),
      dilations_(operands.attributes.Get<Ints>("dilations")),
      pads_(operands.attributes.Get<Exprs>("pads")) {
  ExpectRankAtLeast(x_, 3);
  ExpectLength("the window's shape", extents_.size(), x_->shape.size() - 2);
  ExpectLength("strides", strides_.size(), extents_.size());
  ExpectLength("dilations", dilations_.size(), extents_.size());
  ExpectLength("pads", pads_.size(), 2 * extents_.size());
  for (Expr& pad : pads_) {
    pad = arith::Simplify(pad);
    operands.Require(pad >= 0 && pad <= tir::Var::kMaxSize, "a pad of {} is out of range", {pad});
    is_padded_ = is_padded_ || !tir::IsInt(pad, 0);
  }
  for (int axis = 0; axis < rank(); ++axis) {
    const int64_t stride = strides_[axis];
    for (int64_t step : {stride, dilations_[axis]}) {
      if (step < 1 || step > std::numeric_limits<int32_t>::max())
        throw InvalidInput("a stride or dilation of ", step, " is out of range");
    }
    operands.Require(extents_[axis] > 0, "the window has the size {}", {extents_[axis]});
    const Expr reach = (extents_[axis] - 1) * dilations_[axis] + 1;
    const Expr leading = x_->shape[axis + 2] + pads_[axis];
    const Expr padded = leading + pads_[rank() + axis];
    Expr count = (padded - reach) / stride + 1;
    if (Flag(operands, "ceil_mode")) {
      const Expr rounded_up =
          tir::Min(tir::CeilDiv(padded - reach, stride) + 1, tir::CeilDiv(leading, stride));
      overhangs_ = overhangs_ || !arith::CanProve(rounded_up <= count);
      count = rounded_up;
    }
    operands.Require(count > 0, "the window spans {}, but the padded input has only {} on axis {}",
                     {reach, padded, axis + 2});
    positions_.push_back(count);
  }
}

Shape SlidingWindow::ResultShape(const Expr& channels) const {
  return Joined({x_->shape[0], channels}, positions_);
}

Indices SlidingWindow::Source(const Indices& output, const Expr& channel,
                              const Indices& offsets) const {
  Indices source{output[0], channel};
  for (int axis = 0; axis < rank(); ++axis) {
    source.push_back(output[axis + 2] * strides_[axis] + offsets[axis] * dilations_[axis] -
                     pads_[axis]);
  }
  return source;
}

Expr SlidingWindow::Load(const Indices& source, const Expr& fill) const {
  return is_padded_ || overhangs_ ? te::LoadOr(x_, source, fill) : x_(source);
}

Expr SlidingWindow::CountCells(const Indices& output, bool count_padding) const {
  if (!overhangs_ && (count_padding || !is_padded_)) return tir::Product(extents_);
  Expr count = 1;
  for (int axis = 0; axis < rank(); ++axis) {
    const Expr start = output[axis + 2] * strides_[axis] - pads_[axis];
    const Expr end = x_->shape[axis + 2] + (count_padding ? pads_[rank() + axis] : 0);
    const Expr first = count_padding ? 0 : tir::Max(tir::CeilDiv(-start, dilations_[axis]), 0);
    const Expr past = tir::Min(tir::CeilDiv(end - start, dilations_[axis]), extents_[axis]);
    count = count * tir::Max(past - first, 0);
  }
  return count;
}

}  // namespace tvm::ops
