#include "plan/frame.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "arith/analyzer.h"
#include "support/error.h"
#include "tir/builder.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::plan {
namespace {

using tir::BinaryOp;
using tir::Expr;

/// LLVM takes quadratic time to schedule a straight run of code.
constexpr std::ptrdiff_t kStatementsPerRoutine = 256;

constexpr DataType kReal = DataType::Float(64);

/// About the value of an integer expression, in arithmetic that cannot wrap.
Expr Approximate(const Expr& expr) {
  if (const auto* binary = expr.As<tir::Binary>()) {
    switch (binary->op) {
      case BinaryOp::kAdd:
      case BinaryOp::kSub:
      case BinaryOp::kMul:
      case BinaryOp::kMin:
      case BinaryOp::kMax:
        return tir::MakeBinary(binary->op, Approximate(binary->a), Approximate(binary->b));
      case BinaryOp::kFloorDiv:
        if (tir::AsInt(binary->b).value_or(0) <= 0) break;
        return tir::MakeCall(tir::Intrinsic::kFloor,
                             {Approximate(binary->a) / Approximate(binary->b)});
      default:
        break;
    }
  }
  return tir::CastTo(kReal, expr);
}

template <typename Memo>
const Slot* Find(const Memo& memo, const Expr& expr) {
  for (auto [entry, end] = memo.equal_range(tir::StructuralHash(expr)); entry != end; ++entry) {
    if (tir::StructuralEqual(entry->second.first, expr)) return &entry->second.second;
  }
  return nullptr;
}

}  // namespace

// The number of slots is known only after the last stretch, so the buffer is as long as any can be.
Frame::Frame() : slots_("slots", tir::kIndexType, {std::numeric_limits<int32_t>::max()}) {}

Slot Frame::NewSlot() {
  initial_values_.push_back(0);
  return static_cast<Slot>(initial_values_.size() - 1);
}

void Frame::Bind(const tir::Var& symbol, Slot slot) { symbols_.insert_or_assign(symbol, slot); }

void Frame::BindChecked(const tir::Var& symbol, Slot slot, const std::string& subject) {
  // On the slot and ahead of every binding, since a symbol is taken to be in its range.
  const Expr value = Read(slot);
  range_checks_.emplace_back(tir::Assert{{},
                                         value >= symbol->min && value <= symbol->max,
                                         subject + " is {}, but must be from {} to {}",
                                         {value, symbol->min, symbol->max}});
  Bind(symbol, slot);
}

Slot Frame::SlotOf(const Expr& value) {
  if (const auto constant = tir::AsInt(value)) {
    const auto [entry, is_new] = constants_.try_emplace(*constant);
    if (is_new) {
      entry->second = NewSlot();
      initial_values_.back() = *constant;
    }
    return entry->second;
  }
  if (const tir::Var symbol = tir::Var::From(value); symbol.defined() && IsBound(symbol)) {
    return symbols_.at(symbol);
  }
  if (const auto* load = value.As<tir::Load>()) {
    return static_cast<Slot>(tir::AsInt(load->indices[0]).value());
  }
  if (const Slot* known = Find(computed_, value)) return *known;

  const Slot slot = NewSlot();
  statements_.emplace_back(
      tir::Store{{}, slots_, {int64_t{slot}}, tir::CastTo(tir::kIndexType, value)});
  computed_.emplace(tir::StructuralHash(value), std::pair{value, slot});
  return slot;
}

void Frame::CheckSize(const Expr& bytes) {
  const arith::Bounds bounds = arith::Analyzer().BoundsOf(bytes);
  if (bounds.min < 0 || bounds.max > kLargestBytes) {
    const Expr size = Approximate(bytes);
    Check(size >= tir::Const(kReal, 0) && size <= tir::Const(kReal, kLargestBytes),
          "with these inputs, the model needs a tensor that no memory can hold", {});
  }
}

Expr Frame::Read(Slot slot) const { return slots_({int64_t{slot}}); }

void Frame::Check(const Expr& condition, const std::string& message,
                  const std::vector<Expr>& values) {
  if (tir::IsInt(condition, 1) || Find(checked_, condition) != nullptr) return;
  statements_.emplace_back(tir::Assert{{}, condition, message, values});
  checked_.emplace(tir::StructuralHash(condition), std::pair{condition, Slot{0}});
}

std::vector<tir::PrimFunc> Frame::FinishStretch() {
  computed_.clear();
  checked_.clear();
  const std::vector<tir::Stmt> statements = std::exchange(statements_, {});
  std::vector<tir::PrimFunc> routines;
  for (auto first = statements.begin(); first != statements.end() || !range_checks_.empty();) {
    const auto end = first + std::min(statements.end() - first, kStatementsPerRoutine);
    std::vector<tir::Stmt> body = std::exchange(range_checks_, {});
    body.push_back(WithSymbolsBound(tir::MakeSequence({first, end})));
    routines.emplace_back(
        tir::PrimFuncNode{{slots_}, tir::MakeSequence(body), {{tir::kIsHostFunction, 1}}});
    first = end;
  }
  return routines;
}

tir::Stmt Frame::WithSymbolsBound(tir::Stmt body) const {
  for (const tir::Var& symbol : tir::FreeVars(body)) {
    if (!IsBound(symbol)) {
      throw InvalidInput("the size \"", symbol->name, "\" is not a whole dimension of any input");
    }
    body = tir::Bind{{}, symbol, tir::CastTo(symbol.dtype(), Read(symbols_.at(symbol))), body};
  }
  return body;
}

}  // namespace tvm::plan
