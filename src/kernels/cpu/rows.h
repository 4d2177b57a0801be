#pragma once

#include "kernels/draft.h"
#include "kernels/row_program.h"
#include "target/target.h"

namespace tvm::kernels::cpu {

/// The kernel for any row program. Where neighbouring rows are neighbours in memory (pooling and
/// depthwise convolution with channels last, a vector times a matrix), each lane runs a row.
/// Elsewhere (softmax, layer normalization, a matrix times a vector), vectors run along each row.
Draft Rows(const RowProgram& program, const target::CpuFacts& cpu);

}  // namespace tvm::kernels::cpu
