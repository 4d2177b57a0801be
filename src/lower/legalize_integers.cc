#include "lower/legalize_integers.h"

#include <bit>

#include "arith/scoped_rewrite.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// `use(value)`, evaluating the value once.
Expr Named(const std::string& name, const Expr& value, const ExprRewriter& use) {
  if (value.As<Variable>() || AsInt(value)) return use(value);
  Var var(name, value.dtype());
  return MakeLet(var, value, use(var));
}

bool IsQuotient(BinaryOp op) { return op == BinaryOp::kDiv || op == BinaryOp::kFloorDiv; }
bool IsFloor(BinaryOp op) { return op == BinaryOp::kFloorDiv || op == BinaryOp::kFloorMod; }
Expr ShiftRight(const Expr& a, const Expr& count) {
  return MakeBinary(BinaryOp::kShiftRight, a, count);
}

/// A count that is out of range shifts every bit out.
Expr Shift(BinaryOp op, const Expr& a, const Expr& count) {
  DataType dtype = a.dtype();
  Expr last = IntConst(dtype, dtype.bits() - 1);
  Expr in_range = dtype.is_uint() ? count <= last : count >= 0 && count <= last;
  Expr shifted = MakeBinary(op, a, MakeSelect(in_range, count, last));
  if (op == BinaryOp::kShiftRight && dtype.is_int()) return shifted;
  return MakeSelect(in_range, shifted, IntConst(dtype, 0));
}

Expr FloorDivideByPositive(BinaryOp op, const Expr& a, const Expr& b) {
  if (auto divisor = AsInt(b); divisor && std::has_single_bit<uint64_t>(*divisor)) {
    return IsQuotient(op) ? ShiftRight(a, std::countr_zero<uint64_t>(*divisor))
                          : MakeBinary(BinaryOp::kAnd, a, *divisor - 1);
  }
  // Flipping every bit mirrors the negative numbers onto the others, and commutes with the floor.
  return Named("sign", ShiftRight(a, a.dtype().bits() - 1), [&](const Expr& sign) {
    Expr quotient = MakeBinary(BinaryOp::kXor, MakeBinary(BinaryOp::kXor, a, sign) / b, sign);
    return IsQuotient(op) ? quotient : a - quotient * b;
  });
}

/// Divides by 1 in place of 0 or -1, on which the machine may trap, and corrects the result.
Expr DivideByAnything(BinaryOp op, const Expr& a, const Expr& b) {
  Expr zero = IntConst(a.dtype(), 0);
  if (a.dtype().is_uint()) return MakeSelect(Equal(b, 0), zero, MakeBinary(op, a, Max(b, 1)));
  Expr is_special = Equal(b, 0) || Equal(b, -1);
  return Named("divisor", MakeSelect(is_special, IntConst(a.dtype(), 1), b), [&](const Expr& safe) {
    return Named("remainder", MakeBinary(BinaryOp::kMod, a, safe), [&](const Expr& remainder) {
      Expr rounded_up = IsFloor(op) ? NotEqual(remainder, 0) && NotEqual(remainder < 0, safe < 0)
                                    : BoolConst(false);
      if (!IsQuotient(op)) return MakeSelect(rounded_up, remainder + safe, remainder);
      Expr quotient = MakeBinary(BinaryOp::kDiv, a, safe) - CastTo(a.dtype(), rounded_up);
      return MakeSelect(is_special, a * b, quotient);
    });
  });
}

class Legalizer {
 public:
  Stmt Rewrite(const Stmt& stmt) {
    return MapChildrenInScope(
        analyzer_, stmt, [&](const Stmt& child) { return Rewrite(child); },
        [&](const Expr& child) { return RewriteInNewScope(child); });
  }

 private:
  /// Keeps shared operands shared, for as long as the same facts hold.
  using Memo = ir::IdentityMap<Expr, Expr>;

  Expr RewriteInNewScope(const Expr& expr) {
    Memo memo;
    return Rewrite(expr, memo);
  }

  Expr Rewrite(const Expr& expr, Memo& memo) {
    if (expr.As<Variable>() || expr.As<IntImm>()) return expr;
    bool shared = expr.shared();
    if (shared && memo.contains(expr)) return memo.at(expr);
    const auto* call = expr.As<Call>();
    bool opens_scope = expr.As<Let>() || (call && call->op == Intrinsic::kIfThenElse);
    Expr result = MapChildrenInScope(analyzer_, expr, [&](const Expr& child) {
      return opens_scope ? RewriteInNewScope(child) : Rewrite(child, memo);
    });
    const auto* original = expr.As<Binary>();
    const auto* node = result.As<Binary>();
    if (original && node && node->op == original->op && node->dtype.is_integer()) {
      result = Legalize(*original, *node).value_or(result);
    }
    if (shared) memo.emplace(expr, result);
    return result;
  }

  bool IsAtLeast(const Expr& value, int64_t least) {
    if (value.dtype().is_uint() && AsInt(value)) return least == 0 || !IsInt(value, 0);
    if (const auto* broadcast = value.As<Broadcast>()) return IsAtLeast(broadcast->value, least);
    return analyzer_.CanProve(value >= least);
  }

  /// Proofs are about the original operands, which the analyzer still understands.
  std::optional<Expr> Legalize(const Binary& original, const Binary& node) {
    Expr (*expand)(BinaryOp, const Expr&, const Expr&) = nullptr;
    if (node.op == BinaryOp::kShiftLeft || node.op == BinaryOp::kShiftRight) {
      if (IsAtLeast(original.b, 0) && analyzer_.CanProve(original.b < node.dtype.bits())) {
        return std::nullopt;
      }
      expand = Shift;
    } else if (!IsFloor(node.op) && node.op != BinaryOp::kDiv && node.op != BinaryOp::kMod) {
      return std::nullopt;
    } else if (!IsAtLeast(original.b, 1)) {
      expand = DivideByAnything;
    } else if (IsFloor(node.op) && node.dtype.is_int() && !IsAtLeast(original.a, 0)) {
      expand = FloorDivideByPositive;
    } else {
      return std::nullopt;
    }
    return Named("a", node.a, [&](const Expr& a) {
      return Named("b", node.b, [&](const Expr& b) { return expand(node.op, a, b); });
    });
  }

  arith::Analyzer analyzer_;
};

}  // namespace

PrimFunc LegalizeIntegers(const PrimFunc& func) {
  return func.WithBody(Legalizer().Rewrite(func->body));
}

}  // namespace tvm::lower
