// Finds what a store writes by undoing the splits and fusions of its loops, until each index is an
// offset plus one axis:
//
//   C[(a * 4 + b) // 6, (a * 4 + b) % 6] where a * 4 + b < 18, with a < 5 and b < 4
//   C[z // 6, z % 6] where z < 18, with z < 20                   merged
//   C[z // 6, z % 6], with z < 18                                clipped
//   C[q, r], with q < 3 and r < 6                                divided

#include <algorithm>

#include "arith/interval.h"
#include "arith/region.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::arith {
namespace {

using namespace tir;

/// Far more than any schedule needs. It ends a cycle of merging and dividing.
constexpr int kMaxSteps = 64;

struct Axis {
  Var var;
  Expr extent;
  bool is_reduction = false;
};

class RegionFinder {
 public:
  RegionFinder(const Access& write, size_t depth)
      : write_(write), depth_(depth), analyzer_(write), indices_(write.indices) {
    for (const Expr& guard : write.guards) {
      const auto* less = guard.As<Binary>();
      if (less && less->op == BinaryOp::kLess && less->a.dtype() == kIndexType) {
        negatives_.push_back(less->a - less->b);
      } else {
        others_.push_back(guard);
      }
    }
  }

  std::optional<Region> Find() {
    VarMap starts;
    VarMap axis_values;
    for (size_t depth = depth_; depth < write_.loops.size(); ++depth) {
      const For& loop = *write_.loops[depth];
      if (!analyzer_.IsInvariant(loop.min + loop.extent, depth_) ||
          !analyzer_.IsInvariant(loop.min, depth_)) {
        return std::nullopt;
      }
      starts[loop.var] = loop.min;
      bool is_reduction = write_.block && Feeds(loop, *write_.block, IterKind::kReduce);
      axis_values[loop.var] = loop.min + AddAxis(loop.extent, is_reduction);
    }
    Change(axis_values);
    if (!DropUnusedAxes()) return std::nullopt;
    for (int step = 0; step < kMaxSteps && (Clip() || Merge() || Divide()); ++step) {
    }
    if (!DropUnusedAxes()) return std::nullopt;
    // Every change keeps zero at zero, so the offsets can keep the spelling of the indices.
    return MakeRegion(Substitute(write_.indices, starts));
  }

 private:
  Expr AddAxis(const Expr& extent, bool is_reduction) {
    if (IsInt(extent, 1)) return 0;
    Var var("axis");
    axes_.push_back({var, extent, is_reduction});
    if (!is_reduction) extents_.push_back(extent);
    if (AsInt(extent).value_or(1) > 0) analyzer_.Bind(var, 0, extent);
    return var;
  }

  /// Gives values to some axes, which are then gone.
  void Change(const VarMap& values) {
    std::erase_if(axes_, [&](const Axis& axis) { return values.contains(axis.var); });
    for (std::vector<Expr>* exprs : {&indices_, &negatives_, &others_}) {
      for (Expr& expr : *exprs) expr = analyzer_.Simplify(Substitute(expr, values));
    }
  }

  static bool AnyUses(const std::vector<Expr>& exprs, const Var& var) {
    return std::any_of(exprs.begin(), exprs.end(), [&](const Expr& e) { return Uses(e, var); });
  }

  std::vector<Axis> AxesIn(const Expr& expr) const {
    std::vector<Axis> used;
    std::copy_if(axes_.begin(), axes_.end(), std::back_inserter(used),
                 [&](const Axis& axis) { return Uses(expr, axis.var); });
    return used;
  }

  /// An axis that no index uses repeats the same stores, so its first iteration stands for all.
  bool DropUnusedAxes() {
    VarMap zeros;
    std::vector<Var> dropped;
    for (const Axis& axis : axes_) {
      if (AnyUses(indices_, axis.var)) continue;
      zeros[axis.var] = 0;
      dropped.push_back(axis.var);
    }
    auto is_exact = [&](const Expr& guard) {
      return IsWeakestAtZero(guard, dropped) || IsGiven(Substitute(guard, zeros));
    };
    if (!std::all_of(others_.begin(), others_.end(), is_exact) ||
        !std::all_of(negatives_.begin(), negatives_.end(),
                     [&](const Expr& negative) { return is_exact(negative < 0); })) {
      return false;
    }
    if (!zeros.empty()) Change(zeros);
    return true;
  }

  bool IsGiven(const Expr& condition) {
    std::vector<Expr> nonempty;
    if (write_.block) {
      for (const IterVar& iter : write_.block->iters) {
        if (iter.kind == IterKind::kReduce && !AsInt(iter.extent)) {
          nonempty.push_back(iter.extent > 0);
        }
      }
    }
    bool holds = false;
    analyzer_.AssumingAll(nonempty, [&] { holds = analyzer_.CanProve(condition); });
    return holds;
  }

  /// Turns a guard `axis < limit` into the axis's extent.
  bool Clip() {
    for (auto guard = negatives_.begin(); guard != negatives_.end(); ++guard) {
      std::vector<Axis> used = AxesIn(*guard);
      if (used.size() != 1) continue;
      Axis axis = used[0];
      std::optional<Expr> stride = analyzer_.StrideOf(*guard, axis.var);
      if (!stride || AsInt(*stride).value_or(0) <= 0) continue;
      Expr limit = analyzer_.Simplify(CeilDiv(axis.var * *stride - *guard, *stride));
      if (Uses(limit, axis.var) || !analyzer_.IsAtMost(limit, axis.extent)) continue;
      negatives_.erase(guard);
      Change({{axis.var, AddAxis(limit, axis.is_reduction)}});
      return true;
    }
    return false;
  }

  bool Merge() {
    for (const Expr& index : indices_) {
      std::vector<Axis> used = AxesIn(index);
      for (const Axis& low : used) {
        for (const Axis& high : used) {
          if (!high.var.same_as(low.var) && TryMerge(high, low)) return true;
        }
      }
    }
    return false;
  }

  /// Succeeds if the indices use the two only as `high * low.extent + low`.
  bool TryMerge(const Axis& high, const Axis& low) {
    Var merged("merged");
    VarMap low_value{{low.var, merged - high.var * low.extent}};
    for (const Expr& index : indices_) {
      if (Uses(analyzer_.Simplify(Substitute(index, low_value)), high.var)) return false;
    }
    Change(low_value);
    Expr axis = AddAxis(high.extent * low.extent, high.is_reduction || low.is_reduction);
    Change({{merged, axis}, {high.var, axis / low.extent}});
    return true;
  }

  bool Divide() {
    std::vector<Expr> divisions;
    for (const Expr& index : indices_) {
      VisitExprs(index, [&](const Expr& part) {
        const auto* binary = part.As<Binary>();
        if (binary && (binary->op == BinaryOp::kFloorDiv || binary->op == BinaryOp::kFloorMod) &&
            AxesIn(binary->b).empty()) {
          divisions.push_back(part);
        }
      });
    }
    for (const Expr& division : divisions) {
      for (const Axis& axis : AxesIn(division.As<Binary>()->a)) {
        if (TryDivide(axis, division.As<Binary>()->b)) return true;
      }
    }
    return false;
  }

  bool TryDivide(const Axis& axis, const Expr& divisor) {
    std::optional<Expr> count = ExactQuotient(axis.extent, divisor);
    if (!count || IsInt(*count, 1) || !analyzer_.IsPositive(divisor)) return false;
    Expr quotient = AddAxis(*count, axis.is_reduction);
    Expr remainder = AddAxis(divisor, axis.is_reduction);
    Change({{axis.var, quotient * divisor + remainder}});
    return true;
  }

  std::optional<Region> MakeRegion(const std::vector<Expr>& offsets) {
    Region region;
    Access outer_loops = write_.OuterLoops(depth_);
    AccessAnalyzer outer(outer_loops);
    std::vector<Expr> nonempty;
    VarMap axis_values;
    for (size_t dimension = 0; dimension < indices_.size(); ++dimension) {
      const Var& element = region.element.emplace_back("x");
      Range& range = region.box.emplace_back(Range{offsets[dimension], 1});
      std::vector<Axis> used = AxesIn(indices_[dimension]);
      if (used.empty()) continue;
      std::optional<Expr> stride = analyzer_.StrideOf(indices_[dimension], used[0].var);
      if (used.size() > 1 || !stride || !IsInt(*stride, 1) || axis_values.contains(used[0].var)) {
        return std::nullopt;
      }
      range.extent = outer.Simplify(used[0].extent);
      if (!AsInt(range.extent)) nonempty.push_back(range.extent > 0);
      axis_values[used[0].var] = element - range.min;
    }
    for (const Expr& negative : negatives_) others_.push_back(negative < 0);
    for (const Expr& condition : others_) {
      if (!IsGiven(condition)) region.conditions.push_back(Substitute(condition, axis_values));
    }
    // All of that took each loop to run, which may not follow from the box having an element.
    outer.AssumingAll(nonempty, [&] {
      for (const Expr& extent : extents_) {
        if (!outer.IsPositive(extent)) region.conditions.push_back(extent > 0);
      }
    });
    return region;
  }

  const Access& write_;
  size_t depth_;
  AccessAnalyzer analyzer_;
  std::vector<Axis> axes_;
  std::vector<Expr> extents_;  ///< Of every spatial axis that there has been.
  std::vector<Expr> indices_;
  std::vector<Expr> negatives_;  ///< Guards of the form `x < 0`.
  std::vector<Expr> others_;
};

}  // namespace

std::optional<Region> WrittenRegion(const Access& write, size_t depth) {
  if (write.is_opaque || write.is_uncertain || write.irregular_depth > depth ||
      std::any_of(write.indices.begin(), write.indices.end(), ReadsMemory)) {
    return std::nullopt;
  }
  return RegionFinder(write, depth).Find();
}

}  // namespace tvm::arith
