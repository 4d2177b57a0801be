#include "lower/gpu/kernel_versions.h"

#include <algorithm>
#include <limits>

#include "lower/gpu/fold_grid.h"
#include "lower/gpu/name_indices.h"
#include "lower/gpu/narrow_indices.h"
#include "lower/legalize_integers.h"
#include "lower/name_shared_values.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

Stmt Run(PrimFunc (*pass)(const PrimFunc&), const Stmt& stmt) {
  return pass(PrimFuncNode{{}, stmt})->body;
}

/// The symbolic sizes that may be 0 and are in a divisor, which would need a test at each division.
std::vector<Var> SizesInDivisors(const Grid& grid) {
  ir::IdentitySet<Var> in_divisors;
  VisitExprs(grid.body, [&](const Expr& expr) {
    const auto* binary = expr.As<Binary>();
    if (!binary || binary->dtype != kIndexType) return;
    if (binary->op < BinaryOp::kDiv || binary->op > BinaryOp::kFloorMod) return;
    for (const Var& var : FreeVars(binary->b)) in_divisors.insert(var);
  });
  std::vector<Var> sizes = FreeVars(grid.Nest());
  std::erase_if(sizes, [&](const Var& var) { return var->min != 0 || !in_divisors.contains(var); });
  return sizes;
}

/// Folding one axis takes no division, and matters where a common size could exceed its limit.
bool IsWorthFolding(const Grid& grid, const runtime::GpuLimits& limits) {
  int used_axes = 0;
  bool has_low_limit = false;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (IsInt(grid.blocks[axis].extent, 1)) continue;
    ++used_axes;
    has_low_limit |= limits.blocks[axis] < std::numeric_limits<int32_t>::max();
  }
  return used_axes == 1 && has_low_limit;
}

class VersionWriter {
 public:
  VersionWriter(const FailureReport& report, const runtime::GpuLimits& limits,
                std::vector<DeviceKernel>& kernels)
      : report_(report), limits_(limits), kernels_(kernels) {}

  /// Gives the condition under which `host` is right.
  Expr Write(Grid grid, bool assumes_small_sizes, Builder& host) {
    Expr condition = GridFits(grid, limits_);
    if (IsInt(condition, 0) || (!IsInt(condition, 1) && !assumes_small_sizes)) {
      RequireRoomForGrid(grid, limits_, host);
      grid = FoldGrid(grid, limits_, 3);
      condition = BoolConst(true);
    } else if (!IsInt(condition, 1) && IsWorthFolding(grid, limits_)) {
      grid = FoldGrid(grid, limits_, 2);
      condition = GridFits(grid, limits_);
    }
    VarMap positives;
    VarMap originals;
    for (const Var& size : assumes_small_sizes ? SizesInDivisors(grid) : std::vector<Var>()) {
      const Var positive = Var::Size(size->name, 1, size->max);
      positives[size] = positive;
      originals[positive] = size;
      condition = condition && size > 0;
    }
    grid = Grid::Of(Substitute(grid.Nest(), positives));
    grid.body = Grid::Of(Run(LegalizeIntegers, grid.Nest())).body;
    auto [narrow, indices_fit] = NarrowIndices(grid, assumes_small_sizes);
    narrow.body = Run(NameSharedValues, NameCommonIndices(narrow.body));

    Launch launch = MakeLaunch(narrow, report_, limits_);
    launch.arguments.insert(launch.arguments.begin(), std::ssize(kernels_));
    host.Instruction(InstructionOp::kLaunch, Substitute(launch.arguments, originals));
    kernels_.push_back(std::move(launch.kernel));
    return condition && Substitute(indices_fit, originals);
  }

 private:
  const FailureReport& report_;
  const runtime::GpuLimits& limits_;
  std::vector<DeviceKernel>& kernels_;
};

}  // namespace

Stmt LaunchVersions(const Grid& grid, const FailureReport& report, const runtime::GpuLimits& limits,
                    std::vector<DeviceKernel>& kernels) {
  const auto* sequence = grid.body.As<Sequence>();
  if (sequence && sequence->stmts.empty()) return grid.body;
  VersionWriter writer(report, limits, kernels);
  Builder usual;
  const Expr condition = writer.Write(grid, /*assumes_small_sizes=*/true, usual);
  if (IsInt(condition, 1)) return usual.Finish();
  Builder general;
  writer.Write(grid, /*assumes_small_sizes=*/false, general);
  return If{{}, condition, usual.Finish(), general.Finish()};
}

}  // namespace tvm::lower
