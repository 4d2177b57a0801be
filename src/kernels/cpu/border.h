#pragma once

#include "graph/type.h"
#include "target/target.h"
#include "tir/stmt.h"

namespace tvm::kernels::cpu {

/// Writes the zeros around a tensor of `type` in its flat `storage`. Undefined if it has no border.
tir::Stmt WriteBorder(const tir::Buffer& storage, const graph::TensorType& type,
                      const target::CpuFacts& cpu);

}  // namespace tvm::kernels::cpu
