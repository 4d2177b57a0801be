#include "kernels/cpu/scalar_math.h"

#include "kernels/estimate.h"

namespace tvm::kernels::cpu {
namespace {

/// These take about a tenth of a millisecond.
constexpr int64_t kUnnoticedCalls = 10'000;

bool HasVectorForm(const tir::Call& call) {
  return call.op < tir::Intrinsic::kExp || call.op > tir::Intrinsic::kAtanh ||
         call.dtype.bits() <= 32;
}

}  // namespace

bool CallsScalarMath(const Computation& computation) {
  bool found = false;
  for (const te::Stage& stage : computation.stages) {
    if (EstimateVolume(ExtentsOf(AllAxes(stage))) <= kUnnoticedCalls) continue;
    tir::VisitExprs(stage.value, [&](const tir::Expr& expr) {
      const auto* call = expr.As<tir::Call>();
      found |= call != nullptr && !HasVectorForm(*call);
    });
  }
  return found;
}

}  // namespace tvm::kernels::cpu
