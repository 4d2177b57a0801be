#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "tir/interpreter.h"

namespace tvm::lower {

using Runner = std::function<void(const std::vector<tir::Argument>&)>;

/// Interprets `before` and calls `after` on equal random arguments, with `size` for every symbolic
/// dimension, and compares every bit of every buffer. Floats start as small whole numbers.
::testing::AssertionResult SameResults(const tir::PrimFunc& before, const Runner& after,
                                       int64_t size = 0);
/// Verifies `after` and interprets it too.
::testing::AssertionResult SameResults(const tir::PrimFunc& before, const tir::PrimFunc& after,
                                       int64_t size = 0);

/// What a function is made of.
struct Census {
  explicit Census(const tir::Stmt& stmt);

  int loops = 0;
  int parallel_loops = 0;
  int branches = 0;  ///< Statements and expressions.
  int scalar_stores = 0;
  int vector_stores = 0;
  int masked = 0;     ///< Loads and stores.
  int scattered = 0;  ///< Vector loads and stores that are not contiguous.
  int divisions = 0;
};

}  // namespace tvm::lower
