#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Splits each branch that only some threads of a block take around the barriers and shuffles in
/// it, which all threads must reach. Throws if one is in a loop whose length differs between them.
tir::PrimFunc HoistCollectives(const tir::PrimFunc& kernel);

/// Whether `stmt` is or holds a barrier or a shuffle.
bool HasCollective(const tir::Stmt& stmt);

}  // namespace tvm::lower
