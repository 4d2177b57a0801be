#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/identity_map.h"
#include "runtime/model/program.h"
#include "tir/function.h"

namespace tvm::plan {

using runtime::Slot;

/// No address space is larger, and thousands of such sizes still add up within 64 bits.
inline constexpr int64_t kLargestBytes = int64_t{1} << 48;

/// A host function's slots, and the `prepare` code that fills them at the start of a stretch. A
/// constant is a slot's initial value, so fixed shapes need no code, and equal expressions and
/// checks are written once in a stretch, so repeated layers add none.
class Frame {
 public:
  Frame();

  /// A slot for the executor to fill.
  Slot NewSlot();
  /// From this stretch on, the symbol is the slot's value.
  void Bind(const tir::Var& symbol, Slot slot);
  /// The same, after a check of its range. `subject` names the value in the message.
  void BindChecked(const tir::Var& symbol, Slot slot, const std::string& subject);
  bool IsBound(const tir::Var& symbol) const { return symbols_.contains(symbol); }

  /// A slot that holds the value from the start of this stretch.
  Slot SlotOf(const tir::Expr& value);
  /// The slot's value, for use in another expression.
  tir::Expr Read(Slot slot) const;
  /// As tir::Assert.
  void Check(const tir::Expr& condition, const std::string& message,
             const std::vector<tir::Expr>& values);
  /// Checks that computing a number of bytes does not overflow.
  void CheckSize(const tir::Expr& bytes);

  /// The code for all that was asked since the last call, as routines to run in order.
  std::vector<tir::PrimFunc> FinishStretch();

  const std::vector<int64_t>& initial_values() const { return initial_values_; }

 private:
  /// What this stretch already does with the expression: the slot that holds it, or 0 for a check.
  using Memo = std::unordered_multimap<uint64_t, std::pair<tir::Expr, Slot>>;

  tir::Stmt WithSymbolsBound(tir::Stmt body) const;

  tir::Buffer slots_;
  std::vector<int64_t> initial_values_;
  std::map<int64_t, Slot> constants_;
  ir::IdentityMap<tir::Var, Slot> symbols_;

  std::vector<tir::Stmt> range_checks_;
  std::vector<tir::Stmt> statements_;
  Memo computed_;
  Memo checked_;
};

}  // namespace tvm::plan
