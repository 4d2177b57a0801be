#include "lower/expand_math.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "lower/let_chain.h"
#include "tir/op.h"
#include "tir/traverse.h"

// Each table of coefficients is a minimax fit for relative error on the range that its comment
// gives, with the lowest power first. `Min` and `Max` pass NaN on, and so does every function here.

namespace tvm::lower {
namespace {

using namespace tir;

constexpr int kFractionBits = 23;
constexpr int kExponentBias = 127;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Expands one call, on one float32 type.
class Expansion {
 public:
  explicit Expansion(const Expr& argument)
      : float_(argument.dtype()),
        int_(DataType::Int(32, float_.lanes())),
        x_(let_.Bind("x", argument)) {}

  /// 2^(n - 1) * 2 exp(r), where x = n ln 2 + r. Halving the power lets n reach 128, the last
  /// binade, and makes it exactly zero at n = -126, so there is no test for either end.
  Expr Exp() {
    // ln 2 in two parts, the first so short that its product with n is exact.
    constexpr double kLn2High = 0x1.62e4p-1;
    constexpr double kLn2Low = std::numbers::ln2 - kLn2High;
    // 2 exp(r) for |r| <= ln(2) / 2.
    const std::vector<double> kSeries = {
        2, 0x1.fffff6p+0, 0x1.fffdc6p-1, 0x1.555a7cp-2, 0x1.573a2ap-4, 0x1.0fa21ap-6};
    Expr x = let_.Bind("clamped", Clamp(x_, -87.25, 89));
    auto [n, power] = NearestPower(x, std::numbers::log2e, -1);
    Expr r = let_.Bind("r", MulAdd(n, Number(-kLn2Low), MulAdd(n, Number(-kLn2High), x)));
    return let_.Finish(Polynomial(kSeries, r) * power);
  }

  /// n ln 2 + log(1 + f), where x = 2^n (1 + f).
  Expr Log() {
    constexpr int kSqrtHalfBits = 0x3f3504f3;
    // (log(1 + f) - f) / f^2 for sqrt(1/2) <= 1 + f <= sqrt(2).
    const std::vector<double> kSeries = {-0x1.fffffap-2, 0x1.5556f2p-2,  -0x1.0004acp-2,
                                         0x1.98d32ap-3,  -0x1.535b18p-3, 0x1.317fa6p-3,
                                         -0x1.250e42p-3, 0x1.65f792p-4};
    // A subnormal is scaled up, and its exponent field then goes below zero.
    Expr scaled = Bits(x_ * Number(1 << kFractionBits)) - (kFractionBits << kFractionBits);
    Expr bits = let_.Bind(
        "bits", MakeSelect(x_ < Number(std::numeric_limits<float>::min()), scaled, Bits(x_)));
    Expr n = let_.Bind("n", MakeBinary(BinaryOp::kShiftRight, bits - kSqrtHalfBits, kFractionBits));
    Expr f = let_.Bind("f", Float(bits - ToExponentField(n)) - Number(1));
    Expr result = MulAdd(CastTo(float_, n), Number(std::numbers::ln2),
                         MulAdd(f * f, Polynomial(kSeries, f), f));
    Expr not_positive = MakeSelect(Equal(x_, Number(0)), Number(-kInfinity), Number(std::nan("")));
    return let_.Finish(
        MakeSelect(x_ > Number(0), MakeSelect(x_ < Number(kInfinity), result, x_), not_positive));
  }

  /// e / (e + 2), where e = exp(2 |x|) - 1. That rounds to 1 before the clamp, and never above it.
  Expr Tanh() {
    // (exp(2 r) - 1) / r for |r| <= ln(2) / 4.
    const std::vector<double> kSeries = {
        2, 0x1.fffffep+0, 0x1.5554b4p+0, 0x1.5556f2p-1, 0x1.12253ep-2, 0x1.6b9c48p-4};
    Expr x = let_.Bind("magnitude", Min(MakeCall(Intrinsic::kAbs, {x_}), Number(10)));
    auto [n, power] = NearestPower(x, 2 * std::numbers::log2e, 0);
    Expr r = let_.Bind("r", MulAdd(n, Number(-std::numbers::ln2 / 2), x));
    Expr e = let_.Bind("e", MulAdd(power * r, Polynomial(kSeries, r), power - Number(1)));
    Expr sign = MakeBinary(BinaryOp::kAnd, Bits(x_), std::numeric_limits<int32_t>::min());
    return let_.Finish(Float(MakeBinary(BinaryOp::kOr, Bits(e / (e + Number(2))), sign)));
  }

  /// x P(x^2) / Q(x^2). Past the fitted range the ratio is held, so the product soon passes 1.
  Expr Erf() {
    // erf(x) / x for x^2 <= kLargestSquare.
    constexpr double kLargestSquare = 13.75;
    const std::vector<double> kNumerator = {0x1.20dd74p+0, 0x1.6f4cccp-3, 0x1.9bea7cp-5,
                                            0x1.a21e08p-9, 0x1.df4416p-13};
    const std::vector<double> kDenominator = {1,
                                              0x1.f816a4p-2,
                                              0x1.bd0daap-4,
                                              0x1.be61f4p-7,
                                              0x1.ff1974p-11,
                                              0x1.967b94p-16,
                                              -0x1.108186p-23};
    Expr square = let_.Bind("square", Min(x_ * x_, Number(kLargestSquare)));
    return let_.Finish(
        Clamp(x_ * Polynomial(kNumerator, square) / Polynomial(kDenominator, square), -1, 1));
  }

 private:
  Expr Number(double value) const { return Const(float_, value); }
  Expr Bits(const Expr& value) const { return Reinterpret(int_, value); }
  Expr Float(const Expr& bits) const { return Reinterpret(float_, bits); }
  Expr Clamp(const Expr& value, double low, double high) const {
    return Min(Max(value, Number(low)), Number(high));
  }
  static Expr ToExponentField(const Expr& integer) {
    return MakeBinary(BinaryOp::kShiftLeft, integer, kFractionBits);
  }

  Expr Polynomial(const std::vector<double>& coefficients, const Expr& at) const {
    Expr sum = Number(coefficients.back());
    for (size_t power = coefficients.size() - 1; power-- > 0;) {
      sum = MulAdd(sum, at, Number(coefficients[power]));
    }
    return sum;
  }

  /// The integer n that is nearest to `value * scale`, and 2^(n + offset).
  std::pair<Expr, Expr> NearestPower(const Expr& value, double scale, int offset) {
    // Floats near this are whole numbers, so adding it rounds, and leaves the power's exponent
    // field in the sum's lowest bits.
    Expr rounder = Number(0x1.8p23 + kExponentBias + offset);
    Expr sum = let_.Bind("rounded", MulAdd(value, Number(scale), rounder));
    return {let_.Bind("n", sum - rounder), let_.Bind("power", Float(ToExponentField(Bits(sum))))};
  }

  LetChain let_;
  DataType float_;
  DataType int_;
  Expr x_;
};

Expr ExpandCall(const Expr& expr) {
  const auto* call = expr.As<Call>();
  if (!call || call->dtype.element_of() != DataType::Float(32)) return expr;
  switch (call->op) {
    case Intrinsic::kExp:
      return Expansion(call->args[0]).Exp();
    case Intrinsic::kLog:
      return Expansion(call->args[0]).Log();
    case Intrinsic::kTanh:
      return Expansion(call->args[0]).Tanh();
    case Intrinsic::kErf:
      return Expansion(call->args[0]).Erf();
    default:
      return expr;
  }
}

}  // namespace

PrimFunc ExpandMath(const PrimFunc& func) {
  return func.WithBody(RewriteExprs(func->body, ExpandCall));
}

Stmt ExpandAllMath(const Stmt& stmt) { return RewriteExprs(stmt, ExpandCall); }

}  // namespace tvm::lower
