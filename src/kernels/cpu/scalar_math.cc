#include "kernels/cpu/scalar_math.h"

#include "kernels/estimate.h"

namespace tvm::kernels::cpu {
namespace {

/// These take about a tenth of a millisecond.
constexpr int64_t kUnnoticedCalls = 10'000;

bool HasVectorForm(const tir::Call& call) {
  using enum tir::Intrinsic;
  switch (call.op) {
    case kExp:
    case kLog:
    case kTanh:
    case kErf:
      return call.dtype.bits() <= 32;
    case kPow:
    case kSin:
    case kCos:
    case kTan:
    case kAsin:
    case kAcos:
    case kAtan:
    case kSinh:
    case kCosh:
    case kAsinh:
    case kAcosh:
    case kAtanh:
      return false;
    default:
      return true;
  }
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
