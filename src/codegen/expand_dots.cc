#include "codegen/expand_dots.h"

#include "lower/let_chain.h"
#include "target/integer_dots.h"
#include "tir/dot.h"
#include "tir/op.h"
#include "tir/scalar.h"
#include "tir/traverse.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using target::IntegerDot;

constexpr int64_t kEvenBytes = 0x00FF00FF;

IntegerDot KindOf(Intrinsic op) {
  if (op == Intrinsic::kDotHalves) return IntegerDot::kHalves;
  return op == Intrinsic::kDotBytes ? IntegerDot::kBytes : IntegerDot::kMixedBytes;
}

Expr SumOfProducts(const Call& dot) {
  lower::LetChain let;
  const std::array words{let.Bind("a", dot.args[0]), let.Bind("b", dot.args[1])};
  const auto element = [&](int operand, int shift) {
    const DataType narrow = ElementOfWord(dot.op, operand).with_lanes(dot.dtype.lanes());
    return CastTo(dot.dtype,
                  CastTo(narrow, MakeBinary(BinaryOp::kShiftRight, words.at(operand), shift)));
  };
  Expr sum = dot.args[2];
  for (int shift = 0; shift < dot.dtype.bits(); shift += ElementOfWord(dot.op, 0).bits())
    sum = sum + element(0, shift) * element(1, shift);
  return let.Finish(sum);
}

/// One product of two bytes is always small, so every second byte can be taken at a time.
Expr InTwoSmallDots(const Call& dot) {
  lower::LetChain let;
  const Expr a = let.Bind("a", dot.args[0]);
  const Expr b = let.Bind("b", dot.args[1]);
  const Expr even = let.Bind("even", MakeBinary(BinaryOp::kAnd, a, kEvenBytes));
  const Expr half = MakeCall(Intrinsic::kDotSmallBytes, {even, b, dot.args[2]});
  return let.Finish(
      MakeCall(Intrinsic::kDotSmallBytes, {MakeBinary(BinaryOp::kXor, a, even), b, half}));
}

}  // namespace

PrimFunc ExpandDots(const PrimFunc& func, const target::Target& target) {
  return func.WithBody(RewriteExprs(func->body, [&](const Expr& expr) {
    const auto* dot = expr.As<Call>();
    if (dot == nullptr || !IsDot(dot->op)) return expr;
    const IntegerDot kind = KindOf(dot->op);
    const bool fills_register =
        dot->dtype.lanes() * dot->dtype.bytes() == target.facts.vector_bytes;
    if (!fills_register || !HasInstructionsFor(kind, target)) return SumOfProducts(*dot);
    if (kind != IntegerDot::kMixedBytes) return expr;
    if (kind == target.facts.integer_dot) return MakeCall(Intrinsic::kDotMixedBytes, dot->args);
    return dot->op == Intrinsic::kDotSmallBytes ? expr : InTwoSmallDots(*dot);
  }));
}

}  // namespace tvm::codegen
