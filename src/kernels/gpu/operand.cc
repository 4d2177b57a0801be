#include "kernels/gpu/operand.h"

#include <algorithm>
#include <numeric>

#include "kernels/estimate.h"
#include "runtime/gpu/limits.h"
#include "tir/op.h"

namespace tvm::kernels::gpu {

using tir::Expr;

namespace {

bool Divides(int64_t size, const Expr& extent) {
  return arith::CanProve(tir::Equal(extent % size, 0));
}

Expr BeforeWidening(const Expr& value) {
  const auto* cast = value.As<tir::Cast>();
  bool widens = cast != nullptr && !cast->value.dtype().is_bool() &&
                cast->value.dtype().bits() < cast->dtype.bits();
  return widens ? cast->value : value;
}

Expr ZeroUnless(const Expr& condition, const Expr& value) {
  return tir::IfThenElse(condition, value, tir::Const(value.dtype(), 0));
}

}  // namespace

Operand::Operand(const Expr& value, std::vector<te::Axis> batch, te::Axis outer, te::Axis depth)
    : value_(BeforeWidening(value)),
      batch_(AxesUsedBy(value, batch)),
      outer_(std::move(outer)),
      depth_(std::move(depth)) {
  const int64_t outer_run = WidestRun(outer_);
  const int64_t depth_run = WidestRun(depth_);
  const int64_t outer_stride = LargestStride(value_, outer_.var);
  const int64_t depth_stride = LargestStride(value_, depth_.var);
  is_transposed_ = outer_run != depth_run ? outer_run > depth_run
                                          : outer_stride != 0 && outer_stride < depth_stride;
  run_ = is_transposed_ ? outer_run : depth_run;
}

int64_t Operand::WidestRun(const te::Axis& axis) const {
  if (!tir::Uses(value_, axis.var)) return 1;
  for (int64_t run = runtime::kGpuTensorAlignment / dtype().bytes(); run > 1; run /= 2) {
    if (!Divides(run, axis.extent)) continue;
    te::Axis first{tir::Var("run"), axis.extent / run};
    te::Axis element{tir::Var("element"), run};
    arith::Analyzer analyzer;
    BindAxes(analyzer, batch_);
    BindAxes(analyzer, {outer_, depth_, first, element});
    Expr in_runs = tir::Substitute(value_, {{axis.var, first.var * run + element.var}});
    std::vector<const tir::Load*> loads = LoadsOf(in_runs);
    bool is_aligned = std::all_of(loads.begin(), loads.end(), [&](const tir::Load* load) {
      Expr position = analyzer.Simplify(tir::Flatten(load->indices, load->buffer->shape));
      if (!tir::Uses(position, element.var)) return true;
      Expr start = analyzer.Simplify(position - element.var);
      return !tir::Uses(start, element.var) && analyzer.CanProve(tir::Equal(start % run, 0));
    });
    if (is_aligned) return run;
  }
  return 1;
}

Operand Operand::Packed(Draft& draft, const Computation& computation, OuterAndDepth<int64_t> size,
                        bool transposed) const {
  te::Axis panel{tir::Var("panel"), tir::CeilDiv(outer_.extent, size.outer)};
  te::Axis step{tir::Var("step"), tir::CeilDiv(depth_.extent, size.depth)};
  te::Axis outer{tir::Var("outer"), size.outer};
  te::Axis k{tir::Var("k"), size.depth};
  std::vector<te::Axis> axes = batch_;
  axes.insert(axes.end(), {panel, step, transposed ? k : outer, transposed ? outer : k});
  Expr element = ZeroUnless(
      IsWithin(outer_.extent, panel.var, size.outer, outer.var) &&
          IsWithin(depth_.extent, step.var, size.depth, k.var),
      tir::Substitute(value_, AxesAt({outer_, depth_}, {panel.var * size.outer + outer.var,
                                                        step.var * size.depth + k.var})));
  Prepared packed = draft.Prepare(computation, "packed", axes, element);
  tir::VarMap point =
      AxesAt({panel, outer, step, k}, {outer_.var / size.outer, outer_.var % size.outer,
                                       depth_.var / size.depth, depth_.var % size.depth});
  return {tir::Substitute(packed(VarsOf(axes)), point),
          batch_,
          {outer_.var, panel.extent * size.outer},
          {depth_.var, step.extent * size.depth}};
}

tir::Buffer Operand::AllocateTile(tir::Builder& code, const std::string& name,
                                  OuterAndDepth<int64_t> size) const {
  std::vector<Expr> shape{size.outer, size.depth};
  if (is_transposed_) std::swap(shape[0], shape[1]);
  return code.Allocate(name, dtype(), shape, tir::Scope::kShared);
}

void Operand::CopyTile(tir::Builder& code, const tir::Buffer& tile, int64_t threads,
                       tir::VarMap point, const OuterAndDepth<Expr>& position) const {
  const int64_t rows = *tir::AsInt(tile->shape[0]);
  const int64_t columns = *tir::AsInt(tile->shape[1]);
  const int64_t run = std::gcd(run_, columns);
  const int64_t lanes = std::gcd(columns / run, threads);
  const te::Axis& slow = is_transposed_ ? depth_ : outer_;
  const te::Axis& fast = is_transposed_ ? outer_ : depth_;
  const Expr& slow_tile = is_transposed_ ? position.depth : position.outer;
  const Expr& fast_tile = is_transposed_ ? position.outer : position.depth;
  Tiling tiling{rows, columns, {.lanes = threads / lanes}, {.lanes = lanes, .run = run}};
  Copy(code, tiling, tile, [&](const Expr& i, const Expr& j) {
    point[slow.var] = slow_tile * rows + i;
    point[fast.var] = fast_tile * columns + j;
    return ZeroUnless(IsWithin(slow.extent, slow_tile, rows, i) &&
                          IsWithin(fast.extent, fast_tile, columns, j, run),
                      tir::Substitute(value_, point));
  });
}

Expr Operand::At(const tir::Buffer& tile, const Expr& outer, const Expr& k) const {
  return is_transposed_ ? tile({k, outer}) : tile({outer, k});
}

bool UsesTensorCores(const Operand& left, const Operand& right, DataType sums,
                     const target::GpuFacts& gpu) {
  const DataType dtype = left.dtype();
  return gpu.has_tensor_cores && sums == DataType::Float(32) && right.dtype() == dtype &&
         dtype.is_floating() && (dtype.bits() == 16 || (dtype == sums && gpu.allows_tf32));
}

Expr IsWithin(const Expr& extent, const Expr& tile, int64_t size, const Expr& offset, int64_t run) {
  if (Divides(size, extent)) return tir::BoolConst(true);
  return tile * size + (Divides(run, extent) ? offset / run * run : offset) < extent;
}

}  // namespace tvm::kernels::gpu
