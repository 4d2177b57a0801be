#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "target/target.h"
#include "tir/builder.h"

namespace tvm::lower {

/// One digit of a thread's number: `thread / stride % extent`.
struct ThreadDigit {
  int64_t stride;
  int64_t extent;
};

/// Divides a block's threads into groups, whose members differ only in `digits`.
struct ThreadGroups {
  tir::Expr thread;                 ///< This thread's number, in which x varies fastest.
  int64_t threads;                  ///< How many the block has.
  std::vector<ThreadDigit> digits;  ///< Each `stride * extent` divides `threads`.
};

/// Associative and commutative. It may use each operand several times.
using Reducer = std::function<tir::Expr(const tir::Expr&, const tir::Expr&)>;

/// Writes code that reduces each of `values`, which have one type, over each group, and gives the
/// results, which are the same in all of a group's threads and last until `code`'s scope ends.
/// Every thread of the block must reach the code. It shuffles as far as the subgroups allow, and
/// does the rest in shared buffers that it allocates, whose barriers it leaves to `PlaceBarriers`.
std::vector<tir::Expr> ReduceOverThreads(tir::Builder& code, const std::vector<tir::Expr>& values,
                                         const Reducer& reducer, const ThreadGroups& groups,
                                         const target::GpuFacts& gpu);

}  // namespace tvm::lower
