#include "arith/region.h"

#include <algorithm>

#include "arith/interval.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::arith {
namespace {

using namespace tir;

std::optional<Interval> IntervalOf(const Access& access, size_t axis, size_t depth) {
  if (access.is_opaque) return std::nullopt;
  return AccessAnalyzer(access).Relax(access.indices[axis], depth);
}

/// Nothing if it cannot be told which of two limits is the wider.
std::optional<Interval> HullOf(const std::vector<Access>& accesses, size_t axis, size_t depth,
                               AccessAnalyzer& analyzer) {
  std::optional<Interval> hull;
  for (const Access& access : accesses) {
    std::optional<Interval> next = IntervalOf(access, axis, depth);
    if (!next) return std::nullopt;
    if (!hull) hull = next;
    if (!analyzer.IsAtMost(hull->min, next->min)) {
      if (!analyzer.IsAtMost(next->min, hull->min)) return std::nullopt;
      hull->min = next->min;
    }
    if (!analyzer.IsAtMost(next->max, hull->max)) {
      if (!analyzer.IsAtMost(hull->max, next->max)) return std::nullopt;
      hull->max = next->max;
    }
  }
  return hull;
}

bool StaysInside(const Access& read, size_t axis, const Range& range, size_t depth) {
  AccessAnalyzer analyzer(read);
  const Expr& index = read.indices[axis];
  std::optional<Interval> interval = IntervalOf(read, axis, depth);
  Expr end = range.min + range.extent;
  bool is_above = analyzer.IsAtMost(range.min, 0) ||
                  (interval && analyzer.IsAtMost(range.min, interval->min)) ||
                  (!read.is_opaque && analyzer.Holds(range.min <= index));
  return is_above && (analyzer.IsAtMost(read.buffer->shape[axis], end) ||
                      (interval && analyzer.IsAtMost(interval->max, end - 1)) ||
                      (!read.is_opaque && analyzer.Holds(index < end)));
}

/// The depth within which `write` is known to come before `read`.
size_t OrderedDepth(const Access& write, const Access& read) {
  bool is_own_init = write.in_init && !read.in_init && write.block == read.block;
  return is_own_init ? ReductionDepth(write) : SharedDepth(write, read);
}

}  // namespace

Box TouchedBox(const std::vector<Access>& accesses, size_t depth) {
  const std::vector<Expr>& shape = accesses.front().buffer->shape;
  Access outer = accesses.front().OuterLoops(depth);
  AccessAnalyzer analyzer(outer);
  Box box;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Range range{0, shape[axis]};
    if (auto hull = HullOf(accesses, axis, depth, analyzer)) {
      Expr extent = analyzer.Simplify(hull->max - hull->min + 1);
      if (!analyzer.IsAtMost(shape[axis], extent)) range = {hull->min, extent};
    }
    box.push_back(range);
  }
  return box;
}

std::vector<Expr> Region::ConditionsAt(const std::vector<Expr>& indices) const {
  VarMap values;
  for (size_t axis = 0; axis < element.size(); ++axis) values[element[axis]] = indices[axis];
  return Substitute(conditions, values);
}

bool Covers(const Access& write, const Access& read, size_t depth) {
  if (read.IsDead()) return true;
  std::optional<Region> region = WrittenRegion(write, depth);
  if (!region) return false;
  for (size_t axis = 0; axis < region->box.size(); ++axis) {
    if (!StaysInside(read, axis, region->box[axis], depth)) return false;
  }
  if (read.is_opaque) return region->conditions.empty();
  AccessAnalyzer analyzer(read);
  std::vector<Expr> conditions = region->ConditionsAt(read.indices);
  return std::all_of(conditions.begin(), conditions.end(),
                     [&](const Expr& condition) { return analyzer.Holds(condition); });
}

bool Fills(const Access& write, const std::vector<Expr>& extents) {
  std::vector<For> loops;
  for (const Expr& extent : extents)
    loops.push_back({{}, Var("i"), 0, extent, ForKind::kSerial, {}});
  Access everything;
  everything.buffer = Buffer("filled", write.buffer->dtype, extents);
  for (const For& loop : loops) {
    everything.loops.push_back(&loop);
    everything.indices.push_back(loop.var);
  }
  return Covers(write, everything, 0);
}

size_t PrivateDepth(const std::vector<Access>& accesses) {
  if (accesses.empty()) return 0;
  size_t depth = accesses.front().loops.size();
  for (const Access& access : accesses) {
    if (access.is_opaque && access.is_write) return 0;
    depth = std::min(depth, SharedDepth(access, accesses.front()));
  }
  for (const Access& read : accesses) {
    if (read.is_write || read.IsDead()) continue;
    size_t covered_depth = 0;
    for (const Access& write : accesses) {
      if (write.position > read.position || covered_depth >= depth) break;
      if (!write.is_write) continue;
      size_t ordered = OrderedDepth(write, read);
      if (ordered > covered_depth && Covers(write, read, ordered)) covered_depth = ordered;
    }
    depth = std::min(depth, covered_depth);
  }
  return depth;
}

bool IsWeakestAtZero(const Expr& guard, const std::vector<Var>& vars) {
  const auto* less = guard.As<Binary>();
  Analyzer analyzer;
  return std::all_of(vars.begin(), vars.end(), [&](const Var& var) {
    if (!Uses(guard, var)) return true;
    if (!less || less->op != BinaryOp::kLess || less->a.dtype() != kIndexType) return false;
    std::optional<Expr> stride = analyzer.StrideOf(less->a - less->b, var);
    return stride && analyzer.CanProve(*stride >= 0);
  });
}

}  // namespace tvm::arith
