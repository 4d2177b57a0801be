#include "kernels/gpu/transpose.h"

#include <algorithm>

#include "kernels/estimate.h"
#include "kernels/gpu/grid.h"
#include "kernels/gpu/space.h"
#include "tir/op.h"

namespace tvm::kernels::gpu {

using tir::Expr;

namespace {

/// A line of the square is 128 bytes of float32, which is a line of the caches.
constexpr int64_t kSide = 32;
/// One more element in each line puts the elements of a column in different banks.
constexpr int64_t kPitch = kSide + 1;
/// Along a shorter axis most of a square is empty, and the few streams coalesce as they are.
constexpr int64_t kShortestSide = 8;

/// A part of the value that goes through shared memory, and the variable that stands for it.
struct Staged {
  Expr value;
  tir::Var var;
};

/// Finds the largest parts of an expression that are best read along `read`.
class Stager {
 public:
  Stager(te::Axis read, te::Axis written, int64_t bytes)
      : read_(std::move(read)), written_(std::move(written)), bytes_left_(bytes) {}

  const std::vector<Staged>& staged() const { return staged_; }

  /// `expr` with a variable for each such part.
  Expr Stage(const Expr& expr) {
    if (auto seen = rewritten_.find(expr); seen != rewritten_.end()) return seen->second;
    return rewritten_[expr] = Rewrite(expr);
  }

 private:
  Expr Rewrite(const Expr& expr) {
    bool any_crosses = false;
    bool any_follows = false;
    for (const tir::Load* load : LoadsOf(expr)) {
      int64_t stride = EstimateStride(*load, written_.var);
      any_crosses |= stride > 1 && EstimateStride(*load, read_.var) == 1;
      any_follows |= stride == 1;
    }
    int64_t bytes = kSide * kPitch * std::max(expr.dtype().bytes(), 4);
    if (!any_crosses || bytes > bytes_left_) return expr;
    if (!any_follows) {
      bytes_left_ -= bytes;
      staged_.push_back({expr, tir::Var("staged", expr.dtype())});
      return staged_.back().var;
    }
    // The parts of these may not be valid on their own.
    const auto* call = expr.As<tir::Call>();
    if (expr.As<tir::Let>() != nullptr || (call && call->op == tir::Intrinsic::kIfThenElse))
      return expr;
    return tir::MapChildren(expr, [&](const Expr& child) { return Stage(child); });
  }

  te::Axis read_;
  te::Axis written_;
  int64_t bytes_left_;
  std::vector<Staged> staged_;
  ir::IdentityMap<Expr, Expr> rewritten_;
};

/// `read` is a position in `axes`, and `value` uses the variables of `staged`.
tir::Stmt WriteSquares(const std::vector<te::Axis>& axes, size_t read,
                       const std::vector<Staged>& staged, const Expr& value,
                       const Expr& destination, const target::GpuFacts& gpu) {
  const te::Axis& down = axes[read];
  const te::Axis& across = axes.back();
  Space squares{axes};
  for (te::Axis* axis : {&squares.axes[read], &squares.axes.back()})
    axis->extent = tir::CeilDiv(axis->extent, kSide);
  int64_t threads = ThreadsPerBlock(gpu);

  tir::Builder code;
  ForEachBlock(code, squares.items(), [&](const Expr& block) {
    tir::VarMap square = squares.Locate(code, block)(0);
    using CellBody = std::function<void(const std::vector<Expr>& cell, tir::VarMap point)>;
    auto for_each_cell = [&](bool runs_down, const CellBody& body) {
      ForEachThread(code, threads, [&](const Expr& thread) {
        code.Unrolled("step", kSide * kSide / threads, [&](const Expr& step) {
          std::vector<Expr> cell = tir::Unflatten(step * threads + thread, {kSide, kSide});
          if (runs_down) std::swap(cell[0], cell[1]);
          Expr row = square.at(down.var) * kSide + cell[0];
          Expr column = square.at(across.var) * kSide + cell[1];
          IfInside(code, row, down.extent, kSide, [&] {
            IfInside(code, column, across.extent, kSide, [&] {
              body(cell, AxesAt({down, across}, {row, column}, square));
            });
          });
        });
      });
    };
    std::vector<tir::Buffer> shared;
    for (const Staged& part : staged)
      shared.push_back(
          code.Allocate("square", part.var.dtype(), {kSide, kPitch}, tir::Scope::kShared));
    for_each_cell(true, [&](const std::vector<Expr>& cell, const tir::VarMap& point) {
      for (size_t i = 0; i < staged.size(); ++i)
        code.Store(shared[i], cell, tir::Substitute(staged[i].value, point));
    });
    for_each_cell(false, [&](const std::vector<Expr>& cell, tir::VarMap point) {
      for (size_t i = 0; i < staged.size(); ++i) point[staged[i].var] = shared[i](cell);
      StoreAt(code, destination, value, point);
    });
  });
  return code.Finish();
}

}  // namespace

std::optional<Draft> Transpose(const std::vector<te::Axis>& axes, const Expr& value,
                               const Expr& destination, const target::GpuFacts& gpu) {
  auto is_long = [](const te::Axis& axis) { return Estimate(axis.extent) >= kShortestSide; };
  if (axes.size() < 2 || !is_long(axes.back())) return std::nullopt;
  for (size_t read = 0; read + 1 < axes.size(); ++read) {
    if (!is_long(axes[read])) continue;
    Stager stager(axes[read], axes.back(), gpu.limits.shared_bytes);
    Expr rest = stager.Stage(value);
    if (!stager.staged().empty())
      return Draft{"transpose", WriteSquares(axes, read, stager.staged(), rest, destination, gpu)};
  }
  return std::nullopt;
}

}  // namespace tvm::kernels::gpu
