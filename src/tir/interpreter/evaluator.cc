#include "tir/interpreter/evaluator.h"

#include <algorithm>
#include <array>

#include "support/error.h"
#include "tir/traverse.h"
#include "tir/verifier.h"

namespace tvm::tir::interpreter {

std::span<const Scalar> Evaluator::Evaluate(const Expr& expr) {
  ++epoch_;
  return Run(SlotOf(expr));
}

void Evaluator::Bind(const Var& var, std::span<const Scalar> lanes) {
  for (const Scalar lane : lanes) {
    if (var.dtype().is_int() && (lane.integer() < var->min || lane.integer() > var->max)) {
      throw InternalError(var->name, " is ", lane.integer(), ", outside its range of ", var->min,
                          " to ", var->max);
    }
  }
  Slot& slot = SlotOf(var);
  if (lanes.size() != slot.lanes.size()) throw InternalError(var->name, " gets the wrong lanes");
  std::copy(lanes.begin(), lanes.end(), slot.lanes.begin());
  slot.bound = true;
}

Evaluator::Slot& Evaluator::SlotOf(const Expr& expr) {
  Slot& slot = slots_[expr.get()];
  if (!slot.lanes.empty()) return slot;
  if (!expr.defined()) throw InternalError("an expression is undefined");
  VerifyTypes(expr);
  slot.expr = expr;
  slot.lanes.resize(std::max(expr.dtype().lanes(), 1));
  ForEachChild(expr, [&](const Expr& child) { slot.operands.push_back(&SlotOf(child)); });
  if (const auto* load = expr.As<Load>()) slot.array = &ArrayOf(load->buffer);
  if (expr.As<IntImm>() != nullptr || expr.As<FloatImm>() != nullptr) {
    expr.Visit([&](const auto& node) { Compute(node, slot); });
    slot.bound = true;
  }
  return slot;
}

const std::vector<Scalar>& Evaluator::Run(Slot& slot) {
  if (slot.bound || slot.epoch == epoch_) return slot.lanes;
  slot.expr.Visit([&](const auto& node) { Compute(node, slot); });
  slot.epoch = epoch_;
  return slot.lanes;
}

void Evaluator::RunOperands(Slot& slot) {
  for (Slot* operand : slot.operands) Run(*operand);
}

bool Evaluator::IsActive(const Slot& slot, size_t lane) const {
  return active_ == nullptr || active_->size() != slot.lanes.size() || (*active_)[lane];
}

void Evaluator::Compute(const IntImm& node, Slot& slot) {
  slot.lanes[0] = Scalar::Integer(node.value);
}

void Evaluator::Compute(const FloatImm& node, Slot& slot) {
  slot.lanes[0] = Scalar::Real(node.value);
}

void Evaluator::Compute(const StringImm& node, Slot& slot) {
  slot.lanes[0] = Scalar::Integer(std::bit_cast<int64_t>(node.value.c_str()));
}

void Evaluator::Compute(const Variable& node, Slot&) {
  throw InternalError(node.name, " is not in scope");
}

void Evaluator::Compute(const Cast& node, Slot& slot) {
  const std::vector<Scalar>& value = Run(*slot.operands[0]);
  for (size_t i = 0; i < value.size(); ++i) {
    slot.lanes[i] = ApplyCast(node.dtype, node.value.dtype(), value[i]);
  }
}

void Evaluator::Compute(const Binary& node, Slot& slot) {
  const std::vector<Scalar>& a = Run(*slot.operands[0]);
  const std::vector<Scalar>& b = Run(*slot.operands[1]);
  const DataType dtype = node.a.dtype();
  for (size_t i = 0; i < a.size(); ++i) slot.lanes[i] = ApplyBinary(node.op, dtype, a[i], b[i]);
}

void Evaluator::Compute(const Select&, Slot& slot) {
  RunOperands(slot);
  for (size_t i = 0; i < slot.lanes.size(); ++i) {
    slot.lanes[i] = slot.operands[Lane(slot.operands[0], i).integer() != 0 ? 1 : 2]->lanes[i];
  }
}

void Evaluator::Compute(const Load&, Slot& slot) { Gather(slot, nullptr, slot); }

void Evaluator::Compute(const Ramp& node, Slot& slot) {
  RunOperands(slot);
  Scalar value = slot.operands[0]->lanes[0];
  for (Scalar& lane : slot.lanes) {
    lane = value;
    value = ApplyBinary(BinaryOp::kAdd, node.dtype, value, slot.operands[1]->lanes[0]);
  }
}

void Evaluator::Compute(const Broadcast&, Slot& slot) {
  std::fill(slot.lanes.begin(), slot.lanes.end(), Run(*slot.operands[0])[0]);
}

void Evaluator::Compute(const Let& node, Slot& slot) {
  Bind(node.var, Run(*slot.operands[0]));
  ++epoch_;
  slot.lanes = Run(*slot.operands[1]);
  Unbind(node.var);
}

void Evaluator::Compute(const Call& node, Slot& slot) {
  if (IsExternal(node.op)) throw Unsupported("the interpreter cannot call ", node.args[0]);
  if (node.op == Intrinsic::kIfThenElse) return ComputeIfThenElse(slot);
  if (node.op == Intrinsic::kCheckedIndex) return ComputeCheckedIndex(slot);
  if (node.op == Intrinsic::kAddressOf) return ComputeAddress(slot);
  if (node.op == Intrinsic::kPrefetch) return RunOperands(*slot.operands[0]);
  if (node.op == Intrinsic::kLoadOr) {
    Run(*slot.operands[1]);
    return Gather(*slot.operands[0], slot.operands[1], slot);
  }
  RunOperands(slot);
  for (size_t i = 0; i < slot.lanes.size(); ++i) {
    std::array<Scalar, 4> args;
    for (size_t k = 0; k < slot.operands.size(); ++k) args[k] = slot.operands[k]->lanes[i];
    slot.lanes[i] = node.op == Intrinsic::kReinterpret
                        ? FromBits(node.dtype, ToBits(node.args[0].dtype(), args[0]))
                        : ApplyMath(node.op, node.dtype, {args.data(), slot.operands.size()});
  }
}

void Evaluator::ComputeIfThenElse(Slot& slot) {
  const std::vector<Scalar>& condition = Run(*slot.operands[0]);
  if (condition.size() == 1) {
    slot.lanes = Run(*slot.operands[condition[0].integer() != 0 ? 1 : 2]);
    return;
  }
  // A branch leaves its unwanted lanes as they were, so its results are not reused after it.
  const std::vector<Scalar> choices = condition;
  for (const bool side : {true, false}) {
    std::vector<bool> wanted(choices.size());
    for (size_t i = 0; i < wanted.size(); ++i) {
      wanted[i] = IsActive(slot, i) && (choices[i].integer() != 0) == side;
    }
    if (std::find(wanted.begin(), wanted.end(), true) == wanted.end()) continue;
    const Active outer = std::exchange(active_, &wanted);
    const std::vector<Scalar>& value = Run(*slot.operands[side ? 1 : 2]);
    active_ = outer;
    ++epoch_;
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i]) slot.lanes[i] = value[i];
    }
  }
}

void Evaluator::ComputeCheckedIndex(Slot& slot) {
  RunOperands(slot);
  for (size_t i = 0; i < slot.lanes.size(); ++i) {
    if (!IsActive(slot, i)) continue;
    const int64_t index = slot.operands[0]->lanes[i].integer();
    const int64_t extent = slot.operands[1]->lanes[i].integer();
    if (index >= extent || index < -extent) {
      throw InvalidInput("index ", index, " is out of range for a dimension of size ", extent);
    }
    slot.lanes[i] = Scalar::Integer(index < 0 ? index + extent : index);
  }
}

}  // namespace tvm::tir::interpreter
