#include "optimize/spreading.h"

#include <algorithm>

#include "kernels/computation.h"
#include "kernels/estimate.h"

namespace tvm::optimize {

namespace {

/// Enough for a causal mask, a window and padding, as exporters spell and join them.
constexpr int kMostOperations = 24;
/// With less growth than this, reading the result is no worse than reading what it is made from.
constexpr int64_t kLeastGrowth = 8;

/// Whether each element takes about one instruction, in vectors along the last axis.
bool IsPlain(const Formula& formula) {
  if (!formula.is_injective()) return false;
  const te::Stage& stage = formula.result();
  bool is_plain = true;
  tir::VisitExprs(stage.value, [&](const tir::Expr& part) {
    if (part.As<tir::Call>() != nullptr) is_plain = false;
    const auto* load = part.As<tir::Load>();
    if (load == nullptr || stage.axes.empty()) return;
    for (const tir::Expr& index : load->indices)
      is_plain = is_plain && arith::Analyzer().StrideOf(index, stage.axes.back()).has_value();
  });
  return is_plain;
}

}  // namespace

void Spreading::Add(const Formula& formula) {
  Origin origin{0, formula.is_linear_copy() ? 0 : 1};
  for (const graph::Value& input : formula.node().inputs) {
    if (auto spread = origins_.find(input); spread != origins_.end()) {
      origin.elements += spread->second.elements;
      origin.operations += spread->second.operations;
    } else if (!input.is_constant()) {
      origin.elements += kernels::EstimateVolume(input.shape());
    }
  }
  const graph::Value& output = formula.node().outputs[0];
  if (origin.operations <= kMostOperations &&
      origin.elements * kLeastGrowth < kernels::EstimateVolume(output.shape()) && IsPlain(formula))
    origins_[output] = origin;
}

}  // namespace tvm::optimize
