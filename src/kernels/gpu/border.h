#pragma once

#include "graph/type.h"
#include "target/target.h"
#include "tir/stmt.h"

namespace tvm::kernels::gpu {

/// `kernel`, which writes a tensor of `type` in its flat `storage`, and also the zeros around it.
/// If it is one `ForEachBlock`, its own blocks share that work, since another launch would cost
/// more than all of it.
tir::Stmt WithBorder(const tir::Stmt& kernel, const tir::Buffer& storage,
                     const graph::TensorType& type, const target::GpuFacts& gpu);

}  // namespace tvm::kernels::gpu
