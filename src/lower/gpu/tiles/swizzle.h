#pragma once

#include "ir/identity_map.h"
#include "tir/stmt.h"

namespace tvm::lower::tiles {

/// Permutes the chunks within each row of a shared buffer, by an exclusive or with bits of the
/// row's number. The same chunk of consecutive rows then covers all 32 banks, with no padding.
struct Swizzle {
  int64_t chunk_bytes = 16;
  /// The 8 rows that are read together are 4 pairs, which start this far apart.
  int64_t pair_stride = 2;
};

using Swizzles = ir::IdentityMap<tir::Buffer, Swizzle>;

/// Moves every access to the buffers, whose last two dimensions are rows and columns.
tir::Stmt ApplySwizzles(const tir::Stmt& stmt, const Swizzles& swizzles);

}  // namespace tvm::lower::tiles
