#pragma once

#include "arith/analyzer.h"
#include "lower/gpu/tiles/fragments.h"
#include "lower/gpu/tiles/swizzle.h"
#include "target/target.h"

namespace tvm::lower::tiles {

/// What the tiles of one block have in common.
struct BlockContext {
  const target::GpuFacts& gpu;
  arith::Analyzer& analyzer;  ///< Knows the loops and bindings around the tile at hand.
  tir::Var thread;
  int64_t threads;
  Fragments fragments;
  /// Applied once all tiles are lowered, so each of them indexes shared memory plainly.
  Swizzles swizzles{};
};

}  // namespace tvm::lower::tiles
