#include "kernels/estimate.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "arith/analyzer.h"
#include "kernels/computation.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::kernels {

using tir::Expr;

namespace {

/// A middling sequence length or image side: large enough that kernels tile and thread for it.
constexpr int64_t kTypicalSize = 128;
/// A second or two of sound.
constexpr int64_t kTypicalSamples = 32768;
/// Stands for what depends on data, and caps volumes so that a few can be multiplied.
constexpr int64_t kHuge = int64_t{1} << 40;
/// A polynomial with range reduction, as exp or erf becomes.
constexpr int64_t kInstructionsPerCall = 12;

int64_t ValueWhenSymbolsAre(int64_t value, const Expr& size) {
  tir::VarMap values;
  for (const tir::Var& var : tir::FreeVars(size))
    values[var] = tir::IntConst(var.dtype(), std::clamp(value, var->min, var->max));
  return tir::AsInt(tir::Substitute(size, values)).value_or(kHuge);
}

}  // namespace

int64_t Estimate(const Expr& size) {
  const int64_t typical = ValueWhenSymbolsAre(kTypicalSize, size);
  if (typical > 0 || tir::AsInt(size)) return typical;
  // Strides have left nothing of a typical length, so the model is meant for a longer one.
  return std::clamp<int64_t>(ValueWhenSymbolsAre(kTypicalSamples, size), 0, kHuge);
}

int64_t EstimateVolume(const std::vector<Expr>& extents) {
  double volume = 1;
  for (const Expr& extent : extents) volume *= static_cast<double>(Estimate(extent));
  return static_cast<int64_t>(std::clamp(volume, 0.0, static_cast<double>(kHuge)));
}

int64_t EstimateStride(const tir::Load& load, const tir::Var& var) {
  Expr position = tir::Flatten(load.indices, load.buffer->shape);
  if (!tir::Uses(position, var)) return 0;
  Expr step = tir::Substitute(position, {{var, 1}}) - tir::Substitute(position, {{var, 0}});
  return std::abs(Estimate(arith::Simplify(step)));
}

int64_t LargestStride(const Expr& expr, const tir::Var& var) {
  int64_t largest = 0;
  for (const tir::Load* load : LoadsOf(expr))
    largest = std::max(largest, EstimateStride(*load, var));
  return largest;
}

std::vector<te::Axis> InMemoryOrder(std::vector<te::Axis> axes, const Expr& expr) {
  std::multimap<int64_t, te::Axis, std::greater<>> by_stride;
  for (const te::Axis& axis : axes) by_stride.emplace(LargestStride(expr, axis.var), axis);
  axes.clear();
  for (const auto& [stride, axis] : by_stride) axes.push_back(axis);
  return axes;
}

int64_t EstimateInstructions(const Expr& expr) {
  if (expr.As<tir::Load>() != nullptr) return 1;
  int64_t count = expr.As<tir::Call>() != nullptr ? kInstructionsPerCall : 0;
  int64_t operands = 0;
  tir::ForEachChild(expr, [&](const Expr& child) {
    count += EstimateInstructions(child);
    ++operands;
  });
  return count + (operands > 0 ? 1 : 0);
}

}  // namespace tvm::kernels
