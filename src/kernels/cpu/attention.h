#pragma once

#include <optional>

#include "kernels/draft.h"
#include "kernels/row_program.h"
#include "target/target.h"

namespace tvm::kernels::cpu {

/// The kernel for a row program that starts with a product of its row and a matrix that many rows
/// share, and ends with a product of an intermediate and another such matrix. Between the two may
/// stand any stages: in attention they are the mask and the softmax.
///
/// A task takes a few vectors of rows (queries), one row in each lane. So no reduction crosses
/// lanes, keys and values need no packing, and a task's memory is linear in the number of keys.
std::optional<Draft> Attention(const Computation& computation, const RowProgram& program,
                               const target::CpuFacts& cpu);

}  // namespace tvm::kernels::cpu
