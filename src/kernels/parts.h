#pragma once

#include <optional>
#include <vector>

#include "graph/type.h"
#include "kernels/computation.h"

// Computations over logical indices whose tensors are boxes inside larger ones. A box has the rank
// of the whole, and its `origin` is the place there of its first element.

namespace tvm::kernels {

/// No tensor has more elements than this.
inline constexpr int64_t kLargestOffset = int64_t{1} << 48;

/// The origin of the box, if the computation only copies one out of its input.
std::optional<std::vector<tir::Expr>> SliceOrigin(const Computation& computation);

/// False if the computation may pad the input on a side where the whole goes on.
bool CanReadAsPart(const Computation& computation, size_t input,
                   const std::vector<tir::Expr>& whole);

/// Gives the input the shape `whole`, and moves its reads to `origin`.
void ReadAsPart(Computation& computation, size_t input, const std::vector<tir::Expr>& whole,
                const std::vector<tir::Expr>& origin);

/// Likewise for the output.
void WriteAsPart(Computation& computation, const std::vector<tir::Expr>& whole,
                 const std::vector<tir::Expr>& origin);

/// Makes the output the flat storage of `whole`, and moves the writes to the box that lies `offset`
/// elements after the one whose origin is zero. A variable there lets one kernel write any box.
void WriteAtOffset(Computation& computation, const graph::TensorType& whole,
                   const tir::Expr& offset);

}  // namespace tvm::kernels
