#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/script.h"
#include "tir/expr.h"

namespace tvm::tir {

/// Spells expressions, and keeps the names of the variables and buffers in them.
class ExprPrinter {
 public:
  std::string Print(const Expr& expr);
  /// "a, b"
  std::string List(const std::vector<Expr>& exprs);
  /// "(a, b)" or "(a,)"
  std::string Tuple(const std::vector<Expr>& exprs);
  /// As `Print`, where a bare integer would not be taken for an index.
  std::string Typed(const Expr& expr);
  /// What stands before the "[" of an access: "A", or "A.flat" for one index that counts elements
  /// or is narrow. Empty if the access has to be written as a call of vload or vstore.
  std::string Subscripted(const Buffer& buffer, const std::vector<Expr>& indices, const Expr& mask);

  /// A new name for a variable or buffer that is being bound.
  template <typename Object>
  std::string Declare(const Object& object) {
    return declared_[object.get()] = names_.Fresh(object->name);
  }

  template <typename Object>
  std::string Name(const Object& object) {
    const auto found = declared_.find(object.get());
    return found != declared_.end() ? found->second : Declare(object);
  }

  ir::NameSupply& names() { return names_; }

 private:
  /// Python's, from the loosest.
  enum Precedence { kOr, kAnd, kNot, kComparison, kSum, kProduct, kAtom };

  struct Fragment {
    std::string text;
    Precedence precedence = kAtom;
  };

  std::string Operand(const Expr& expr, int least_precedence = kOr);
  Fragment Spell(const IntImm& node);
  Fragment Spell(const FloatImm& node);
  Fragment Spell(const StringImm& node);
  Fragment Spell(const Variable& node);
  Fragment Spell(const Cast& node);
  Fragment Spell(const Binary& node);
  Fragment Spell(const Select& node);
  Fragment Spell(const Load& node);
  Fragment Spell(const Ramp& node);
  Fragment Spell(const Broadcast& node);
  Fragment Spell(const Call& node);
  Fragment Spell(const Let& node);
  std::string Operands(const std::vector<Expr>& exprs);
  /// Operands that give their type to the result.
  std::string Values(const std::vector<Expr>& exprs);

  ir::NameSupply names_;
  std::unordered_map<const void*, std::string> declared_;
  /// The parts of the current expression that get names, and those names once they have them.
  std::unordered_map<const ExprNode*, std::string> named_;
  /// If the expression is too deep for Python, the definitions of those parts, which then precede
  /// it.
  std::optional<std::vector<std::string>> steps_;
};

}  // namespace tvm::tir
