#pragma once

#include <cstdint>
#include <vector>

#include "tir/function.h"

// Equality of structure. Names do not count, bound variables and buffers match by position, and
// free ones only match themselves. Hashes are the same in every run.

namespace tvm::tir {

bool StructuralEqual(const Expr& a, const Expr& b);
bool StructuralEqual(const std::vector<Expr>& a, const std::vector<Expr>& b);
bool StructuralEqual(const Stmt& a, const Stmt& b);
bool StructuralEqual(const PrimFunc& a, const PrimFunc& b);

uint64_t StructuralHash(const Expr& expr);
uint64_t StructuralHash(const Stmt& stmt);
uint64_t StructuralHash(const PrimFunc& func);

}  // namespace tvm::tir
