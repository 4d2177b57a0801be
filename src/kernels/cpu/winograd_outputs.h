#pragma once

#include "kernels/cpu/convolution_3x3.h"
#include "tir/builder.h"

namespace tvm::kernels::cpu {

/// The totals of one patch of pixels, for one panel of filters.
struct PatchTotals {
  tir::Buffer totals;  ///< As [side, side, column].
  tir::VarMap corner;  ///< The image and the first pixel.
  tir::Expr panel;
};

/// Runs the epilogue, and then any pool, on those outputs of the patch that exist.
void StorePatch(tir::Builder& code, const Convolution3x3& convolution, const PatchTotals& patch,
                int lanes, const tir::Buffer& output);

}  // namespace tvm::kernels::cpu
