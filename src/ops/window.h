#pragma once

#include "ops/operands.h"

namespace tvm::ops {

/// A window that slides over the axes of x[batch, channel, ...] after the first two. It reads the
/// attributes strides and dilations (Ints), pads (Exprs: the beginnings and then the ends) and
/// ceil_mode (flag). With that flag a last window may overhang, if it starts before the end
/// padding.
class SlidingWindow {
 public:
  SlidingWindow(Operands& operands, Tensor x, Shape extents);

  int rank() const { return static_cast<int>(extents_.size()); }
  const Shape& extents() const { return extents_; }
  /// The shape of a result with this many channels.
  Shape ResultShape(const Expr& channels) const;

  /// The indices in x of the element at `offsets` in the window of the result's element `output`.
  Indices Source(const Indices& output, const Expr& channel, const Indices& offsets) const;
  /// x at `source`, or `fill` outside it. It is a plain load if no window leaves x.
  Expr Load(const Indices& source, const Expr& fill) const;
  /// How many of that window's cells are in x, or with `count_padding` in x or its declared
  /// padding.
  Expr CountCells(const Indices& output, bool count_padding) const;

 private:
  Tensor x_;
  Shape extents_;
  Ints strides_;
  Ints dilations_;
  Exprs pads_;
  Shape positions_;
  bool is_padded_ = false;
  bool overhangs_ = false;
};

}  // namespace tvm::ops
