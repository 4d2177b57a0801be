#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "tir/interpreter/memory.h"
#include "tir/stmt.h"

namespace tvm::tir::interpreter {

/// Computes expressions, and holds the variables and buffers that are in scope.
///
/// Each node is linked to its operands on first sight and keeps its own result, so a loop's later
/// iterations allocate nothing, and a node that recurs in one expression is computed once.
class Evaluator {
 public:
  explicit Evaluator(Memory& memory) : memory_(memory) {}

  /// The lanes, which last until the next call.
  std::span<const Scalar> Evaluate(const Expr& expr);
  int64_t Integer(const Expr& expr) { return Evaluate(expr)[0].integer(); }
  void Execute(const Store& store);

  bool IsBound(const Var& var) { return SlotOf(var).bound; }
  void Bind(const Var& var, std::span<const Scalar> lanes);
  void Bind(const Var& var, Scalar value) { Bind(var, {&value, 1}); }
  void Unbind(const Var& var) { SlotOf(var).bound = false; }
  Array& ArrayOf(const Buffer& buffer) { return arrays_[buffer.get()]; }

 private:
  struct Slot {
    Expr expr;
    std::vector<Slot*> operands;
    std::vector<Scalar> lanes;
    Array* array = nullptr;  ///< Of a load.
    bool bound = false;      ///< Of a variable.
    uint64_t epoch = 0;      ///< When `lanes` was computed.
  };

  /// Which lanes are wanted, or null for all. The others must not trap.
  using Active = const std::vector<bool>*;

  Slot& SlotOf(const Expr& expr);
  const std::vector<Scalar>& Run(Slot& slot);
  void RunOperands(Slot& slot);
  /// Lane `lane` of an operand that has run, which may be a scalar beside vectors.
  static Scalar Lane(const Slot* slot, size_t lane) {
    return slot->lanes[slot->lanes.size() == 1 ? 0 : lane];
  }
  bool IsActive(const Slot& slot, size_t lane) const;

  void Compute(const IntImm& node, Slot& slot);
  void Compute(const FloatImm& node, Slot& slot);
  void Compute(const StringImm& node, Slot& slot);
  void Compute(const Variable& node, Slot& slot);
  void Compute(const Cast& node, Slot& slot);
  void Compute(const Binary& node, Slot& slot);
  void Compute(const Select& node, Slot& slot);
  void Compute(const Load& node, Slot& slot);
  void Compute(const Ramp& node, Slot& slot);
  void Compute(const Broadcast& node, Slot& slot);
  void Compute(const Call& node, Slot& slot);
  void Compute(const Let& node, Slot& slot);
  void ComputeIfThenElse(Slot& slot);
  void ComputeCheckedIndex(Slot& slot);
  void ComputeAddress(Slot& slot);
  /// With a `fill`, an element outside the buffer is no fault.
  void Gather(Slot& load, const Slot* fill, Slot& result);

  /// The row-major position of one lane's element, or nothing if it is out of bounds.
  static std::optional<int64_t> Locate(const Array& array, std::span<Slot* const> indices,
                                       size_t lane);
  static Error OutOfBounds(const Array& array, std::span<Slot* const> indices, size_t lane);

  Memory& memory_;
  std::unordered_map<const ExprNode*, Slot> slots_;
  std::unordered_map<const BufferNode*, Array> arrays_;
  std::vector<Slot*> store_indices_;
  Active active_ = nullptr;
  uint64_t epoch_ = 0;
};

}  // namespace tvm::tir::interpreter
