#pragma once

#include <functional>

#include "kernels/cpu/panels.h"
#include "kernels/cpu/tile_shape.h"

namespace tvm::kernels::cpu {

/// A contraction whose rows are pixels, computed for one line of them and one panel of columns at a
/// time. The pixels of a tile then lie at constant offsets, and its epilogue runs in registers.
class LineProduct {
 public:
  /// Takes a finished element. `point` gives the line, the pixel and the column.
  using Sink = std::function<void(const tir::VarMap& point, const tir::Expr& value)>;

  /// Asks `draft` for the packed right operand. `pixel` is the axis of the rows that runs along a
  /// line.
  LineProduct(const Computation& computation, Contraction product, te::Axis pixel, TileShape tile,
              Draft& draft);
  LineProduct(const LineProduct&) = delete;
  LineProduct& operator=(const LineProduct&) = delete;

  const tir::Expr& panels() const { return panels_.count(); }

  /// `line` gives the other axes of the rows. The panel has `columns` columns.
  void Multiply(tir::Builder& code, const tir::VarMap& line, const tir::Expr& panel, int columns,
                const Sink& sink) const;

 private:
  Contraction product_;
  te::Axis pixel_;
  TileShape tile_;
  Panels panels_;
};

}  // namespace tvm::kernels::cpu
