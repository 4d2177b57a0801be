#include "lower/gpu/thread_hazards.h"

#include <algorithm>

#include "arith/interval.h"
#include "arith/inverse.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;
using arith::Access;

const For* GridLoop(const Access& access, size_t axis) {
  return access.loops[Grid::DepthOfThreads(axis)];
}

/// Moves the grid's loops along `axes` to just inside the fixed ones, so that they are fixed no
/// longer. The number of those that still are is `fixed - axes.count()`.
Access WithThreadsFree(Access access, size_t fixed, Axes axes) {
  const auto loops = access.loops.begin();
  for (size_t axis = 0; axis < 3; ++axis) {
    const auto loop = loops + static_cast<ptrdiff_t>(Grid::DepthOfThreads(axis));
    if (axes[axis]) std::rotate(loop, loop + 1, loops + static_cast<ptrdiff_t>(fixed));
  }
  if (access.irregular_depth <= fixed) access.irregular_depth = 0;
  return access;
}

/// The one position along `axis` whose threads make the access, if a guard says so.
std::optional<int64_t> OnlyThread(const Access& access, size_t axis) {
  const For& loop = *GridLoop(access, axis);
  if (IsInt(loop.extent, 1)) return 0;
  for (const Expr& guard : access.guards) {
    const auto* test = guard.As<Binary>();
    if (test && test->op == BinaryOp::kEqual && test->a.same_as(loop.var)) return AsInt(test->b);
  }
  return std::nullopt;
}

bool AreComparable(const Access& a, const Access& b) {
  return !a.is_opaque && !b.is_opaque && a.indices.size() == b.indices.size();
}

bool AreApart(const Access& a, const Access& b, size_t fixed) {
  if (!AreComparable(a, b)) return false;
  const Access first = WithThreadsFree(a, fixed, Axes().set());
  const Access second = WithThreadsFree(b, fixed, Axes().set());
  fixed -= 3;
  arith::AccessAnalyzer at_first(first);
  arith::AccessAnalyzer at_second(second);
  const Access outer = first.OuterLoops(fixed);
  arith::AccessAnalyzer analyzer(outer);
  for (size_t dimension = 0; dimension < a.indices.size(); ++dimension) {
    const auto x = at_first.Relax(a.indices[dimension], fixed);
    const auto y = at_second.Relax(b.indices[dimension], fixed);
    if (!x || !y) continue;
    if (analyzer.CanProve(x->max < y->min) || analyzer.CanProve(y->max < x->min)) return true;
    // The two halves of a double buffer take turns at being the lower.
    const auto* left = x->min.As<Binary>();
    const auto* right = y->min.As<Binary>();
    if (x->min.same_as(x->max) && y->min.same_as(y->max) && left && right &&
        left->op == BinaryOp::kFloorMod && right->op == BinaryOp::kFloorMod &&
        analyzer.CanProve(Equal(left->b, right->b) &&
                          NotEqual((left->a - right->a) % left->b, 0))) {
      return true;
    }
  }
  return false;
}

/// The axes along which both were promised independence, by one run of one thread loop. Shared
/// memory is how threads talk, so there the promise covers only the writes of one statement.
Axes IndependentAxes(const Access& a, const Access& b, size_t fixed) {
  Axes axes;
  if (a.buffer->scope != Scope::kGlobal && a.position != b.position) return axes;
  for (size_t axis = 0; axis < 3; ++axis) {
    const size_t depth = ThreadLoopDepth(a, axis);
    axes[axis] = depth != 0 && depth < fixed && depth == ThreadLoopDepth(b, axis);
  }
  return axes;
}

}  // namespace

size_t ThreadLoopDepth(const Access& access, size_t axis) {
  for (size_t depth = access.loops.size(); depth-- > Grid::kDepth;) {
    if (access.loops[depth]->kind == GridLoop(access, axis)->kind) return depth;
  }
  return 0;
}

bool AreSameThread(const Access& a, const Access& b, size_t fixed, Axes asked, Axes given) {
  for (size_t axis = 0; axis < 3; ++axis) {
    const std::optional<int64_t> only = OnlyThread(a, axis);
    if (only && only == OnlyThread(b, axis)) given.set(axis);
  }
  asked &= ~given;
  if (asked.none()) return true;
  if (!AreComparable(a, b)) return false;
  const Access first = WithThreadsFree(a, fixed, ~given);
  const std::vector<bool> pinned =
      arith::PinnedLoops(first, WithThreadsFree(b, fixed, ~given), fixed - (~given).count());
  for (size_t axis = 0; axis < 3; ++axis) {
    const auto depth = std::ranges::find(first.loops, GridLoop(a, axis)) - first.loops.begin();
    if (asked[axis] && !pinned[depth]) return false;
  }
  return true;
}

bool IsHazard(const Access& a, const Access& b, size_t fixed) {
  if (!a.buffer.same_as(b.buffer) || (!a.is_write && !b.is_write)) return false;
  const Axes independent = IndependentAxes(a, b, fixed);
  return !AreSameThread(a, b, fixed, Axes().set(), independent) && !AreApart(a, b, fixed);
}

}  // namespace tvm::lower
