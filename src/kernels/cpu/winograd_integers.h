#pragma once

#include "kernels/contraction.h"
#include "kernels/winograd_transform.h"

// Winograd's convolution is exact in integers, as long as the transformed operands fit int16. The
// sums may wrap, since only the low bits of the scaled outputs are needed.

namespace tvm::kernels::cpu {

/// The side of the largest patch that is exact for a 3x3 convolution of narrow integers, or 1.
int LargestExactSide(const Contraction& convolution);

/// An output of the convolution, from the int32 that `transform` leaves.
tir::Expr Unscaled(const tir::Expr& output, const WinogradTransform& transform);

}  // namespace tvm::kernels::cpu
