#include "graph/limits.h"

#include <algorithm>

#include "support/checked.h"
#include "tir/op.h"

namespace tvm::graph {
namespace {

/// NumPy's own, so that any array can be passed.
constexpr size_t kMaxRank = 64;
/// Leaves room to count any tensor's bytes, and to add such counts, in 64 bits.
constexpr int64_t kMaxElements = int64_t{1} << 56;

}  // namespace

void CheckRank(size_t rank) {
  if (rank > kMaxRank)
    throw InvalidInput("the rank ", rank, " is too large: the limit is ", kMaxRank);
}

void CheckLimits(const Exprs& shape) {
  CheckRank(shape.size());
  int64_t count = 1;
  for (const tir::Expr& extent : shape) {
    const int64_t size = tir::AsInt(extent).value_or(1);
    if (size < 0) throw InvalidInput("the shape ", ListText(shape), " has a negative size");
    count = TryMultiply(count, std::max<int64_t>(size, 1)).value_or(kMaxElements);
    if (size > tir::Var::kMaxSize || count >= kMaxElements) {
      throw InvalidInput("the shape ", ListText(shape), " is too large: a dimension is at most ",
                         "2^40, and a tensor has fewer than 2^56 elements");
    }
  }
}

}  // namespace tvm::graph
