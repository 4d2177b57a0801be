#pragma once

#include "target/target.h"
#include "tir/function.h"

namespace tvm::codegen {

/// Spells out each dot product of narrow integers for which the back end has no instruction. Those
/// that are left fill a vector register, and are of small bytes just where the target lacks VNNI.
tir::PrimFunc ExpandDots(const tir::PrimFunc& func, const target::Target& target);

}  // namespace tvm::codegen
