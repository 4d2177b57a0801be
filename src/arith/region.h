#pragma once

#include <optional>
#include <vector>

#include "arith/access.h"

// The part of a buffer that one iteration of the outer loops touches. `depth` is the number of
// loops that are held fixed, and a region is given in terms of their variables.

namespace tvm::arith {

struct Range {
  tir::Expr min;
  tir::Expr extent;
};

/// One range for each dimension.
using Box = std::vector<Range>;

/// A box that holds every element that `accesses`, all of one buffer, may touch. Where tiles are
/// uneven it reaches outside the buffer, rather than change its size from tile to tile.
Box TouchedBox(const std::vector<Access>& accesses, size_t depth);

/// Those elements of `box` that meet all of `conditions`, in which `element` stands for them.
struct Region {
  Box box;
  std::vector<tir::Var> element;
  std::vector<tir::Expr> conditions;

  std::vector<tir::Expr> ConditionsAt(const std::vector<tir::Expr>& indices) const;
};

/// Exactly the elements that `write` stores to, if it can tell. Reductions are taken not to be
/// empty, since an empty one leaves its result undefined.
std::optional<Region> WrittenRegion(const Access& write, size_t depth);

/// Whether `write` stores to all that `read` loads, in the same iteration of the first `depth`
/// loops.
bool Covers(const Access& write, const Access& read, size_t depth);

/// Whether `write` stores to every element below `extents`.
bool Fills(const Access& write, const std::vector<tir::Expr>& extents);

/// The number of outer loops across which a buffer with these accesses carries no value: each of
/// their iterations writes all that it reads.
size_t PrivateDepth(const std::vector<Access>& accesses);

/// Whether `guard` holds with `vars` at zero whenever it holds for any other values of them, which
/// are not negative.
bool IsWeakestAtZero(const tir::Expr& guard, const std::vector<tir::Var>& vars);

}  // namespace tvm::arith
